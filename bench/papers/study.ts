// What the reproductions share: their common flags, and a record of finished runs from which they resume.
import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { type Backend, cpu, type Precision } from 'stochos'

export const stop = (message: string): never => {
  console.error(message)
  process.exit(1)
}

/** A file in the folder that --data names. */
export const readData = (folder: string | undefined, file: string): string =>
  folder && existsSync(join(folder, file))
    ? readFileSync(join(folder, file), 'utf8')
    : stop(`--data: give a folder that holds ${file}. docs/dvip-paper.md says where the sets are published.`)

const common = {
  pictures: { type: 'string', default: 'output/papers' },
  runs: { type: 'string', default: 'output/papers' },
  backend: { type: 'string', default: 'cpu' },
  threads: { type: 'string' },
  precision: { type: 'string', default: 'float32' },
  report: { type: 'boolean', default: false },
} as const

/** What tells one run from another. */
type Key = Readonly<Record<string, string | number | boolean>>

export interface Study<Flag extends string> {
  /** The part of the study that was asked for. */
  readonly part: string
  /** The folder for pictures. */
  readonly pictures: string
  /** For every verb. */
  readonly on: { readonly backend: Backend; readonly precision: Precision }
  text(flag: Flag): string | undefined
  count(flag: Flag, otherwise: number): number
  /** The names in a list with commas, which must be among the known ones. */
  choice<Name extends string>(flag: Flag, known: readonly Name[], otherwise?: readonly Name[]): readonly Name[]
  /** The result of a run: from the record, or else worked out and recorded. With --report, nothing is worked out. */
  kept<Result extends object>(key: Key, work: () => Promise<Result>): Promise<Result | undefined>
}

const backendFor = async (name: string, threads: number | undefined): Promise<Backend> => {
  if (name === 'tensorflow') return (await import('stochos/tensorflow')).tensorflow()
  if (name === 'webgpu') return (await import('stochos/webgpu')).webgpu()
  return name === 'cpu' ? cpu({ threads }) : stop(`--backend: choose cpu, tensorflow or webgpu, not ${name}.`)
}

/** The value of some work, with its time by the clock and on the processor. Other processes disturb the second less. */
export const timed = async <Value>(
  work: () => Promise<Value>,
): Promise<[Value, { seconds: number; cpuSeconds: number }]> => {
  const [started, used] = [performance.now(), process.cpuUsage()]
  const value = await work()
  const { user, system } = process.cpuUsage(used)
  return [value, { seconds: (performance.now() - started) / 1000, cpuSeconds: (user + system) / 1e6 }]
}

/** Reads the command line: one of the parts, the common flags, and these further ones. */
export const openStudy = async <Flag extends string>(
  name: string,
  parts: readonly string[],
  flags: readonly Flag[],
): Promise<Study<Flag>> => {
  const options = { ...Object.fromEntries(flags.map((flag) => [flag, { type: 'string' } as const])), ...common }
  const { values, positionals } = parseArgs({ allowPositionals: true, options })
  const [part] = positionals
  if (positionals.length !== 1 || !parts.includes(part))
    stop(
      `Name one of ${parts.join(', ')}. The flags are ${Object.keys(options)
        .map((flag) => `--${flag}`)
        .join(', ')}.`,
    )
  const text = (flag: string): string | undefined => (values as Record<string, unknown>)[flag] as string | undefined
  const count = <Otherwise>(flag: string, otherwise: Otherwise): number | Otherwise =>
    text(flag) === undefined
      ? otherwise
      : /^[1-9]\d*$/.test(text(flag) ?? '')
        ? Number(text(flag))
        : stop(`--${flag}: give a whole number from 1, not ${text(flag)}.`)
  const precision = values.precision as Precision

  mkdirSync(values.runs, { recursive: true })
  const file = join(values.runs, `${name}.jsonl`)
  // The file is read afresh for each run, so that several processes can share out a study.
  const find = (key: Key): object | undefined =>
    (existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean) : [])
      .map((line) => JSON.parse(line))
      .find((record) => JSON.stringify(record.key) === JSON.stringify(key))?.result

  return {
    part,
    pictures: values.pictures,
    on: { backend: await backendFor(values.backend, count('threads', undefined)), precision },
    text,
    count,
    choice: (flag, known, otherwise = known) =>
      text(flag)
        ?.split(',')
        .map(
          (given) =>
            known.find((name) => name === given) ?? stop(`--${flag}: choose from ${known.join(', ')}, not ${given}.`),
        ) ?? otherwise,
    kept: async <Result extends object>(given: Key, work: () => Promise<Result>) => {
      const key = { ...given, precision, backend: values.backend }
      const known = find(key) as Result | undefined
      if (known || values.report) return known
      const result = await work()
      const line = JSON.stringify({ key, result }, (_, value) =>
        typeof value === 'number' && !Number.isInteger(value) ? Number(value.toPrecision(6)) : value,
      )
      appendFileSync(file, `${line}\n`)
      console.error(line)
      return find(key) as Result
    },
  }
}
