/** A mean, and its standard error. */
export type Estimate = readonly [mean: number, error: number]

export const estimateOf = (values: readonly number[]): Estimate => {
  const mean = values.reduce((total, value) => total + value, 0) / values.length
  const squares = values.reduce((total, value) => total + (value - mean) ** 2, 0)
  return [mean, Math.sqrt(squares / (values.length - 1) / values.length)]
}

/** As 0.471 ± 0.013: to the second digit of the error, or to three digits if there is none. */
export const showEstimate = ([mean, error]: Estimate): string => {
  if (Number.isNaN(mean)) return '–'
  const decimals = Math.min(
    6,
    Math.max(0, error > 0 ? 1 - Math.floor(Math.log10(error)) : 2 - Math.floor(Math.log10(Math.abs(mean)))),
  )
  return `${mean.toFixed(decimals).replace('-', '−')}${error > 0 ? ` ± ${error.toFixed(decimals)}` : ''}`
}

/** How many standard errors of their difference the first lies above the second. */
export const errorsApart = ([first, firstError]: Estimate, [second, secondError]: Estimate): number =>
  (first - second) / Math.hypot(firstError, secondError)

/** Prints Markdown, whose first row is the heading. */
export const printTable = (title: string, rows: readonly (readonly (string | number)[])[]): void => {
  const widths = rows[0].map((_, column) => Math.max(3, ...rows.map((row) => String(row[column]).length)))
  const line = (cells: readonly (string | number)[]): string =>
    `| ${cells.map((cell, column) => String(cell).padEnd(widths[column])).join(' | ')} |`
  console.log(
    [`\n${title}\n`, line(rows[0]), line(widths.map((width) => '-'.repeat(width))), ...rows.slice(1).map(line)].join(
      '\n',
    ),
  )
}
