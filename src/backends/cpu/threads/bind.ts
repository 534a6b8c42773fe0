import type { Functions, Job, Piece } from '../jobs.js'

/** A piece whose calls have their functions and arguments, so that running it looks nothing up and allocates nothing. */
export type BoundPiece = () => void

/** The helpers' script binds pieces in the same way. */
export const bindPiece = (functions: Functions, piece: Piece, times: number = 1): BoundPiece => {
  const calls: BoundPiece[] = []
  for (let place = 0; place < piece.length; place++) {
    const [name, values] = [piece[place][0], piece[place].slice(1) as number[]]
    if (name !== 'repeat') calls.push(functions[name].bind(undefined, ...values))
    else calls.push(bindPiece(functions, piece.slice(place + 1, (place += values[1]) + 1), values[0]))
  }
  if (calls.length === 1 && times === 1) return calls[0]
  return () => {
    for (let turn = 0; turn < times; turn++) for (let call = 0; call < calls.length; call++) calls[call]()
  }
}

export const bindJobs = (functions: Functions, jobs: readonly Job[]): BoundPiece[][] =>
  jobs.map((pieces) => pieces.map((piece) => bindPiece(functions, piece)))
