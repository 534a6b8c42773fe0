/** The rows of a table as lines, with each column as wide as its widest cell. */
export const aligned = (table: readonly (readonly string[])[]): string[] => {
  const widths = table[0].map((_, column) => Math.max(...table.map((row) => row[column].length)))
  return table.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column]))
      .join('  ')
      .trimEnd(),
  )
}
