export type Table<Cell> = Record<string, Record<string, Cell>>

export const tabulate = <Key extends string, Cell>(
  keys: readonly Key[],
  cell: (key: Key) => Cell,
): Record<string, Cell> => Object.fromEntries(keys.map((key) => [key, cell(key)]))

export const print = (title: string, table: Table<number>): void => {
  console.log(`\n${title}`)
  console.table(
    tabulate(Object.keys(table), (row) =>
      tabulate(Object.keys(table[row]), (column) => Number(table[row][column].toPrecision(3))),
    ),
  )
}
