import { quote } from '../../dsl/wording.js'
import { type NamedData, readSheet } from './coding.js'
import { type ColumnOptions, type Names, readColumnOptions } from './columns.js'
import { dataError } from './table.js'

/**
 * Data from an array of objects, whose values are numbers, `Date`s, or text as a CSV file would hold it.
 *
 * @example Data.fromRecords(penguins, { x: ['length', 'depth'], y: 'species', dropInvalid: true })
 */
export const fromRecords = <const X extends Names, const Y extends Names | undefined = undefined>(
  records: readonly object[],
  options: ColumnOptions<X, Y>,
): NamedData<X, NoInfer<Y>> => {
  const given = readColumnOptions('Data.fromRecords', {}, options)
  const remedy = 'Give an object for each row, as [{ year: 1958, ppm: 315.7 }]'
  if (!Array.isArray(records) || records.length === 0)
    throw dataError('records', `expected a list of records, got ${quote(records)}`, remedy)
  const fields = Array.from(records, (record: unknown, row) => {
    if (typeof record === 'object' && record !== null && !(Symbol.iterator in record))
      return new Map<string, unknown>(Object.entries(record))
    throw dataError(`records, row ${row}`, `expected a record, got ${quote(record)}`, remedy)
  })
  // JSON leaves out what is undefined, so no one record need have every key.
  const header = [...new Set(fields.flatMap((record) => [...record.keys()]))]
  const rows = fields.map((record) => header.map((key) => record.get(key)))
  return readSheet(
    {
      header,
      rows: rows.length,
      cellsOf: (row) => rows[row],
      place: 'records',
      rowName: 'records, row',
      numberOf: (row) => row,
      usualMark: '.',
    },
    given,
  )
}
