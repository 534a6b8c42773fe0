/** A function by name, and its arguments. Calls are data, so that another thread can make them. */
export type Call = readonly [name: string, ...values: number[]]

/** Calls that one thread makes, in order. `['repeat', times, count]` repeats the `count` calls that follow it. */
export type Piece = readonly Call[]

/** Pieces that may run at the same time. How a job is cut depends on shapes alone, never on the threads at hand. */
export type Job = readonly Piece[]

export type Functions = Readonly<Record<string, (...values: number[]) => void>>

export const mostPieces = 32

export const serial = (jobs: readonly Job[]): Piece => jobs.flat(2)

/** The helpers' script makes calls in the same way. */
export const runPiece = (functions: Functions, piece: Piece): void => {
  for (let place = 0; place < piece.length; place++) {
    const [name, ...values] = piece[place]
    if (name !== 'repeat') functions[name](...values)
    else {
      const repeated = piece.slice(place + 1, (place += values[1]) + 1)
      for (let turn = 0; turn < values[0]; turn++) runPiece(functions, repeated)
    }
  }
}

/** How many pieces some work makes, each worth handing to another thread: a power of two, so that threads get equally many. */
export const pieceCount = (work: number, leastWork: number, most: number): number =>
  2 ** Math.floor(Math.log2(Math.max(1, Math.min(work / leastWork, most, mostPieces))))

/** Cuts [0, length) into nearly equal ranges that start at multiples of `unit`. */
export const cut = (length: number, count: number, unit: number = 1): [start: number, end: number][] => {
  const edge = (place: number): number =>
    place === count ? length : unit * Math.round((place * Math.floor(length / unit)) / count)
  return Array.from({ length: count }, (_, place): [number, number] => [edge(place), edge(place + 1)]).filter(
    ([start, end]) => start < end,
  )
}
