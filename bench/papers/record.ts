// The finished runs of a study, one line of JSON each, from which it resumes.
import { appendFileSync, existsSync, readFileSync } from 'node:fs'
import { orStop } from './stop.js'

/** What tells one run from another. */
export type Key = Readonly<Record<string, string | number | boolean>>

/** The file is read afresh each time, so that several processes can share out a study. */
export const findRun = (file: string, key: Key): object | undefined =>
  (existsSync(file) ? readFileSync(file, 'utf8').split('\n') : [])
    .flatMap((line, place): { key: Key; result: object }[] =>
      line === ''
        ? []
        : orStop(
            () => [JSON.parse(line)],
            () => `${file}, line ${place + 1}: it is cut or damaged. Delete that line, and its run is made again.`,
          ),
    )
    .find((record) => JSON.stringify(record.key) === JSON.stringify(key))?.result

export const addRun = (file: string, key: Key, result: object): void => {
  const line = JSON.stringify({ key, result }, (_, value) =>
    typeof value === 'number' && !Number.isInteger(value) ? Number(value.toPrecision(6)) : value,
  )
  console.error(line)
  appendFileSync(file, `${line}\n`)
}
