/** A function by name, and its arguments. Calls are data, so that another thread can make them. */
export type Call = readonly [name: string, ...values: number[]]

/** Calls that one thread makes, in order. `['repeat', times, count]` repeats the `count` calls that follow it. */
export type Piece = readonly Call[]

/** Pieces that may run at the same time. How a job is cut depends on shapes alone, never on the threads at hand. */
export type Job = readonly Piece[]

export type Functions = Readonly<Record<string, (...values: number[]) => void>>

export const mostPieces = 32

export const serial = (jobs: readonly Job[]): Piece => jobs.flat(2)
