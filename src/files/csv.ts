import { readFile } from 'node:fs/promises'
import { oneOf, optional } from '../../dsl/component/setting.js'
import { quote } from '../../dsl/wording.js'
import { type NamedData, readSheet } from '../data/coding.js'
import { type ColumnOptions, type Names, namesIn, readColumnOptions } from '../data/columns.js'
import { dataError } from '../data/table.js'
import { type Verb, verb } from '../runtime/verb.js'
import { fileError } from '../saving/container.js'
import { sheetIn } from './csv-layout.js'
import { delimiters } from './csv-rows.js'

export interface CsvOptions<
  X extends Names = Names,
  Y extends Names | undefined = Names | undefined,
> extends ColumnOptions<X, Y> {
  /** Default: the one under which a line holds the names in `x` and `y`. */
  readonly delimiter?: (typeof delimiters)[number]
}

const settings = { delimiter: optional(oneOf(...delimiters)) }

const textAt = async (path: string | URL): Promise<string> => {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path))
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    throw code === 'ERR_ENCODING_INVALID_ENCODED_DATA'
      ? dataError(String(path), 'the file is not valid UTF-8 text', 'Save it again as "CSV UTF-8"')
      : fileError(String(path), `the file cannot be read (${message})`, 'Check the path, and that you may read it')
  }
}

/**
 * Reads the named columns of a CSV or TSV file in UTF-8. Errors count its lines from 1, as an editor does.
 *
 * @example const data = await run(readCsv('co2.csv', { x: 'Date', y: 'CO2', dates: { Date: 'years' } }))
 */
export const readCsv = <const X extends Names, const Y extends Names | undefined = undefined>(
  path: string | URL,
  options: CsvOptions<X, Y>,
): Verb<NamedData<X, NoInfer<Y>>> =>
  verb('readCsv', async () => {
    if (typeof path !== 'string' && !(path instanceof URL))
      throw dataError('readCsv', `expected a path, got ${quote(path)}`, 'For rows in memory, use Data.fromRecords')
    const given = readColumnOptions('readCsv', settings, options)
    return readSheet<X, Y>(sheetIn(String(path), await textAt(path), namesIn(given), given.delimiter), given)
  })
