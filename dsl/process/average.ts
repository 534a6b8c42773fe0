import { type Args, withParts } from '../component/component.js'
import { fixed, type Param } from '../component/param.js'
import { listOf, optional, positiveNumber, readSettings, required, satisfying } from '../component/setting.js'
import type { Fault } from '../errors.js'
import { covariance, dense, type Gaussian, variance } from '../gaussian/gaussian.js'
import { outer } from '../gaussian/density.js'
import { sum } from '../kernel/algebra.js'
import { isKernel, type Kernel } from '../kernel/kernel.js'
import { type Mean, zero } from '../mean.js'
import type { Points } from '../points.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { counted } from '../wording.js'
import { kernelForSlopes, type MemberPart, type NamedComponent, type WithMembers } from './members.js'
import {
  anyProcess,
  closedForm,
  define,
  drawFrom,
  type EvalOptions,
  type Process,
  type ProcessBehaviour,
  type Summary,
} from './process.js'

export interface AverageOptions {
  /** One number above 0 for each member. Only their ratios matter. Default: equal. */
  readonly weights?: readonly number[] | Param
  /** For each member, the variance of the noise that it takes the data to have, as a multiple of the likelihood's. Default 1. */
  readonly noises?: readonly number[] | Param
  /** Names for `component`. Each member's kernel is then a `Kernel.sum` with a part for each name. The first has the mean too. */
  readonly components?: readonly string[]
}

const prefixOf = (member: number): string => `member ${member}, `

const joinedSummaries = (summaries: readonly Summary[]): Summary =>
  Object.fromEntries(
    summaries.flatMap((summary, member) => Object.entries(summary).map(([key, one]) => [prefixOf(member) + key, one])),
  )

const summaryOf = (whole: Summary, member: number): Summary =>
  Object.fromEntries(
    Object.entries(whole)
      .filter(([key]) => key.startsWith(prefixOf(member)))
      .map(([key, one]) => [key.slice(prefixOf(member).length), one]),
  )

const optionsFor = (options: EvalOptions, member: number): EvalOptions => {
  const component = (options.component as MemberPart | undefined)?.members?.[member]
  return {
    ...options,
    context: options.context && summaryOf(options.context, member),
    component,
    pathwise: options.pathwise && { ...options.pathwise, terms: component?.terms },
  }
}

const total = (terms: readonly Tensor[]): Tensor => terms.reduce((earlier, term) => T.add(earlier, term))

const averaged = define({
  name: 'average',
  params: { weights: fixed(1), noises: fixed(1) },
  settings: {
    members: required(listOf(anyProcess)),
    components: optional(listOf(satisfying<string>('a name', (name) => typeof name === 'string' && name !== 'mean'))),
  },
  traits: [closedForm],
  outputs: 1,
  start: () => ({}),
  methods: ({ members, weights, noises }) => {
    const each = (values: Tensor): Tensor[] => members.map((_, one) => T.at(T.broadcast(values, [members.length]), one))
    const shares = each(T.div(weights, total(each(weights))))
    const weighted = (term: (member: number) => Tensor): Tensor =>
      total(shares.map((share, member) => T.mul(share, term(member))))
    const noiseFor = (noise: Tensor | undefined, member: number): Tensor | undefined =>
      noise && T.mul(noise, each(noises)[member])
    const gaussiansAt = (points: Points, options: EvalOptions): Gaussian[] =>
      members.map((one, member) => one.at(points, optionsFor(options, member)).gaussian)

    // m + Σ √wₖ·((fₖ − mₖ) + εₖ·(mₖ − m)), for a draw fₖ of each member, has the covariance of `at`.
    const draw = (points: Points, options: EvalOptions): Tensor => {
      const means = gaussiansAt(points, { ...options, purpose: 'marginals' }).map(({ mean }) => mean)
      const mean = weighted((member) => means[member])
      const deviations = members.map((one: ProcessBehaviour, member) => {
        const own = T.sub(drawFrom(one, points, optionsFor(options, member)), means[member])
        return T.mul(T.sqrt(shares[member]), T.add(own, T.mul(options.random.normal([]), T.sub(means[member], mean))))
      })
      return T.add(mean, total(deviations))
    }

    return {
      at: (points, options) => {
        const gaussians = gaussiansAt(points, options)
        const mean = weighted((member) => gaussians[member].mean)
        const apart = gaussians.map((one) => T.sub(one.mean, mean))
        return {
          gaussian: dense(
            mean,
            weighted((member) => T.add(covariance(gaussians[member]), outer(apart[member], apart[member]))),
            weighted((member) => T.add(variance(gaussians[member]), T.square(apart[member]))),
          ),
        }
      },
      draw,
      pathwise: draw,
      summarize: (observed, noise, options) =>
        joinedSummaries(
          members.map((one, member) => one.summarize?.(observed, noiseFor(noise, member), options) ?? {}),
        ),
      extend: (summary, added, noise, options) => {
        const extended = members.map((one, member) =>
          one.extend?.(summaryOf(summary, member), added, noiseFor(noise, member), options),
        )
        return extended.every((one) => one !== undefined) ? joinedSummaries(extended) : undefined
      },
    }
  },
})

const partsOfKernel = ({ args: { kernel }, hasComponents }: Process<number>): readonly Kernel<number>[] =>
  hasComponents && isKernel(kernel) && kernel.name === 'sum' ? (kernel.args.parts as Kernel<number>[]) : []

const namedComponents = ({ members, components = [] }: Args): NamedComponent[] =>
  (components as string[]).map((name, place) => ({
    name,
    members: (members as Process[]).map((member) => ({
      kernel: partsOfKernel(member)[place],
      mean: place === 0 ? (member.args.mean as Mean) : zero(),
    })),
  }))

const roughestKernel = ({ members }: Args): Kernel<number> =>
  sum(...(members as Process[]).flatMap((member) => kernelForSlopes(member) ?? []))

const faultsOf = (members: readonly Process<number>[], args: Args): Fault[] => {
  if (members.length === 0) return [{ place: 'members', problem: 'there are none', remedy: 'Give one process or more' }]
  const names = args.components as readonly string[] | undefined
  const ofMembers = members.flatMap((member, place): Fault[] => {
    const fault = (problem: string, remedy: string): Fault[] => [{ place: `members[${place}]`, problem, remedy }]
    if (member.outputs !== 1 || !member.traits.includes(closedForm) || member.traits.length > 1)
      return fault(`${member.name} is no exact process of one output`, 'Use Process.gp or Process.stateSpace')
    return names && partsOfKernel(member).length !== names.length
      ? fault(`its kernel is no sum of ${counted(names.length, 'part')}`, 'Give it a part for each of the components')
      : []
  })
  const oneForEach = satisfying(
    `${counted(members.length, 'number')} above 0, one for each member`,
    (value) => value === 1 || (listOf(positiveNumber).is(value) && value.length === members.length),
  )
  const [weights, noises] = [args.weights, args.noises].map((param) => (param as Param).value)
  const settings = { weights: optional(oneForEach), noises: optional(oneForEach) }
  return [...ofMembers, ...readSettings(settings, { weights, noises }).faults]
}

/**
 * The average of exact processes that have been fitted one by one. Each member is conditioned on the data, and the result is the
 * Gaussian with the moments of their mixture: the mean m = Σ wₖ·mₖ, and the covariance Σ wₖ·(Kₖ + (mₖ − m)(mₖ − m)ᵀ).
 * So its band widens where the members disagree. Data do not change the weights.
 *
 * @example Process.average([Process.gp(smooth), Process.gp(rough)], { weights: [3, 1] })
 */
export const average = (
  members: readonly Process<1, string>[],
  options?: AverageOptions,
): Process<1, typeof closedForm> => {
  const process = withParts(averaged, options, { members })
  if (process.faults.length > 0) return process
  const abilities: WithMembers = { namedComponents, roughestKernel }
  return {
    ...process,
    ...abilities,
    takesPadding: members.every((member) => member.takesPadding),
    takesDerivatives: members.every((member) => member.takesDerivatives && kernelForSlopes(member)),
    takesBeyondContext: members.every((member) => member.takesBeyondContext),
    faults: faultsOf(members, process.args),
  }
}
