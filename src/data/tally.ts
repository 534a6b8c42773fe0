/** A count of some of a column's cells, and their distinct values up to a limit. */
export class Tally {
  cells = 0
  readonly values = new Set<string>()

  constructor(private readonly limit: number = 1000) {}

  add(text: string): void {
    this.cells++
    if (this.values.size < this.limit) this.values.add(text)
  }
}

/**
 * Whether the first cells are what a column holds, and the others are strays. To be more is not enough: one code such as
 * "ND" may fill most of a column of measurements. They must also be as varied, or be varied and nine in ten.
 */
export const outweighs = (first: Tally, others: Tally): boolean =>
  first.cells > others.cells &&
  (first.values.size >= others.values.size || (first.values.size > 1 && first.cells >= 9 * others.cells))
