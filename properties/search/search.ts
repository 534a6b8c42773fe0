import { isStochosError } from 'stochos'
import type { Counterexample, LawResult, Report } from '../report.js'
import type { Case } from './case.js'
import type { Violation, Law, Verdict } from './law.js'
import { byComplexity, changedParameters, shrink } from './shrink.js'

export interface Search {
  readonly subject: { readonly role: string; readonly name: string }
  readonly seed: number
  readonly columns: readonly number[]
  /** The names of laws to leave out. */
  readonly except: readonly string[]
  /** Whether a shrunk case is still one that the subject must handle. */
  readonly admits?: (one: Case) => boolean
}

/** Cases that run together share one compiled program. */
const together = 128

/** The simplest failures that are shrunk. One alone may end at a figure with more points than another needs. */
const starts = 3

/** A covariance that no jitter mends is a finding about the subject, and no fault of the caller. */
const verdictOf = (law: Law, one: Case): Promise<Verdict> =>
  law.test(one).catch((error: unknown) => {
    if (!isStochosError(error) || error._tag !== 'FactorizationError') throw error
    return { problem: `${error.matrix} is not positive definite` }
  })

const counterexampleOf = async (
  law: Law,
  failures: ReadonlyMap<Case, Violation>,
  search: Search,
): Promise<Counterexample> => {
  const found = new Map(failures)
  const fails = async (one: Case): Promise<boolean> => {
    const columns = one.inputs.x?.[0].length
    if ((columns !== undefined && !search.columns.includes(columns)) || search.admits?.(one) === false) return false
    const verdict = await verdictOf(law, one).catch((error: unknown) => {
      // A move may take a parameter out of its range, or leave it with the wrong shape.
      if (isStochosError(error) && ['OptionError', 'DataError'].includes(error._tag)) return 'passed over'
      throw error
    })
    if (typeof verdict === 'object') found.set(one, verdict)
    return typeof verdict === 'object'
  }
  for (const start of [...failures.keys()].sort(byComplexity).slice(0, starts)) await shrink(start, fails)
  const [best, violation] = [...found].reduce((least, next) => (byComplexity(next[0], least[0]) < 0 ? next : least))
  const tables = Object.entries(best.inputs).filter(([, table]) => table.length > 0)
  return {
    ...violation,
    remedy: law.remedy,
    inputs: Object.fromEntries(tables.map(([name, table]) => [name, table.map((row) => [...row])])),
    parameters: Object.fromEntries(changedParameters(best).map((name) => [name, [...best.parameters[name]]])),
    seed: search.seed,
  }
}

const resultOf = async (law: Law, search: Search): Promise<LawResult> => {
  const { name } = law
  const failures = new Map<Case, Violation>()
  let cases = 0
  for (let start = 0; start < law.cases.length && failures.size === 0; start += together) {
    const batch = law.cases.slice(start, start + together)
    for (const [place, verdict] of (await Promise.all(batch.map((one) => verdictOf(law, one)))).entries()) {
      if (verdict !== 'passed over') cases++
      if (typeof verdict === 'object') failures.set(batch[place], verdict)
    }
  }
  if (failures.size === 0) return { name, passed: true, cases }
  return { name, passed: false, cases, counterexample: await counterexampleOf(law, failures, search) }
}

/** Tries each law on its cases, and shrinks what breaks it. */
export const reportOn = async (laws: readonly Law[], search: Search): Promise<Report> => {
  const { subject, seed, columns, except } = search
  const results: LawResult[] = []
  for (const law of laws.filter(({ name }) => !except.includes(name))) results.push(await resultOf(law, search))
  const passed = results.every((result) => result.passed)
  return { subject: `The ${subject.role} ${subject.name}`, passed, seed, columns, laws: results }
}
