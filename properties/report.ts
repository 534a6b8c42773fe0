import { run, type Verb } from 'stochos'
import type { LawName } from './law-names.js'

/** The fewest and simplest numbers found that break a law. */
export interface Counterexample {
  /** What is wrong, with its size. */
  readonly problem: string
  readonly remedy: string
  /** With one row for each point: `x`, and whatever else the law reads, such as `contextX` or `shift`. */
  readonly inputs: Readonly<Record<string, number[][]>>
  /** The parameters that had to differ from the subject's own, by name, in row-major order. */
  readonly parameters: Readonly<Record<string, number[]>>
  /** For definiteness: the least eigenvalue. */
  readonly eigenvalue?: number
  /** The same check with this seed finds it again. */
  readonly seed: number
}

export interface LawResult {
  readonly name: LawName
  readonly passed: boolean
  /** The cases that it tested. A case is passed over if it overflows, or if a numerical method cannot resolve it. With none, the law is untested, and `passed` says only that nothing broke it. */
  readonly cases: number
  readonly counterexample?: Counterexample
}

/** Plain data, for any test runner. */
export interface Report {
  /** What was checked: 'the kernel rbf'. */
  readonly subject: string
  readonly passed: boolean
  readonly seed: number
  /** The numbers of columns that the points had. Those that the subject refuses are left out. */
  readonly columns: readonly number[]
  /** The laws that apply to the subject. */
  readonly laws: readonly LawResult[]
}

const mostShown = 12

const showValues = (values: readonly number[]): string => {
  if (values.length === 1) return String(values[0])
  return `[${values.slice(0, mostShown).join(', ')}${values.length > mostShown ? ', …' : ''}]`
}

const showViolation = ({ problem, remedy, inputs, parameters, seed }: Counterexample): string[] => [
  `${problem}.`,
  ...Object.entries(inputs).map(([name, rows]) => `${name} = ${JSON.stringify(rows).replaceAll(',', ', ')}`),
  ...Object.entries(parameters).map(([name, values]) => `${name} = ${showValues(values)}`),
  `${remedy}.`,
  `Replay with { seed: ${seed} }.`,
]

/** A report as text: each law, and under each broken one its counterexample. */
export const showReport = ({ subject, laws }: Report): string => {
  const broken = laws.filter(({ passed }) => !passed).length
  const untested = laws.filter(({ cases }) => cases === 0).length
  const kept = untested > 0 ? `keeps ${laws.length - untested} of` : 'keeps all'
  return [
    `${subject} ${broken > 0 ? `breaks ${broken} of` : kept} ${laws.length} laws`,
    ...laws.flatMap(({ name, cases, counterexample }) =>
      counterexample
        ? [`  ✗ ${name}`, ...showViolation(counterexample).map((line) => `      ${line}`)]
        : cases === 0
          ? `  ? ${name} (untested: every case was passed over)`
          : `  ✓ ${name} (${cases} ${cases === 1 ? 'case' : 'cases'})`,
    ),
  ].join('\n')
}

/**
 * Runs a check, and rejects with the report's text if a law is broken. The error's `cause` is the report.
 *
 * @example it('is a kernel', () => assertLaws(checkKernel(cauchy())))
 */
export const assertLaws = async (check: Verb<Report>): Promise<void> => {
  const report = await run(check)
  if (!report.passed) throw new Error(showReport(report), { cause: report })
}
