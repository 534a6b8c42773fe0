import type { Verb } from 'stochos'
import type { CheckOptions, LawName, Report } from 'stochos/properties'

/** A check of one subject. */
export type Check = (options?: CheckOptions) => Verb<Report>

export const checking =
  <Subject, Options extends CheckOptions>(
    check: (subject: Subject, options?: Options) => Verb<Report>,
    subject: NoInfer<Subject>,
    own?: NoInfer<Options>,
  ): Check =>
  (options) =>
    check(subject, { ...own, ...options } as Options)

/** A plausible definition, and the law that it breaks. */
export interface WrongDefinition {
  readonly name: string
  readonly law: LawName
  readonly check: Check
}

export const breaks = ({ laws }: Report, law: LawName): boolean =>
  laws.some(({ name, passed }) => name === law && !passed)
