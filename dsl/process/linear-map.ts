// A linear map of Gaussian processes is one too. If P = Σ Aᵢ fᵢ and Q = Σ Bⱼ fⱼ, then cov(P(x), Q(x′)) is the sum, over the
// pairs of terms with the same source f, of Aᵢ in x and Bⱼ in x′ applied to that source's kernel.
import type { Arguments, Bound, Declaration, None, ParamDefaults, Site } from '../component/component.js'
import { returnedNumber } from '../component/checks.js'
import { required, satisfying, type Setting, type Settings } from '../component/setting.js'
import { featureOf, type FeatureSampler, randomSigns } from '../kernel/feature.js'
import { lookup } from '../lookup.js'
import * as T from '../tensor/index.js'
import type { Operand, Tensor } from '../tensor/node.js'
import { sumOfAll } from '../tensor/reduction.js'
import { hasSafeSqrt } from '../tensor/sqrt-limits.js'
import { exactMethods } from './gp.js'
import {
  anyProcess,
  closedForm,
  define,
  type GpPrior,
  type MappedTerm,
  type PointFunction,
  type Process,
  type ProcessMethods,
  type ProcessSite,
} from './process.js'

/** An exact Gaussian process with one output: `Process.gp`, or a linear map of such. */
export type Mappable = Process<1, typeof closedForm>

export const mappable = satisfying<Mappable>(
  'a Process.gp with one output, or a linear map of such',
  (value) => anyProcess.is(value) && value.outputs === 1 && value.isMappable === true,
)

const covarianceOf = (first: readonly MappedTerm[], second: readonly MappedTerm[], x: Tensor, y: Tensor): Tensor =>
  sumOfAll(
    first.flatMap(({ source, apply }) =>
      second
        .filter((other) => other.source === source)
        .map((other) => apply((left) => other.apply((right) => source.kernel(left, right))(y))(x)),
    ),
  )

const meanOf = (terms: readonly MappedTerm[], x: Tensor): Tensor =>
  sumOfAll(terms.map(({ source, apply }) => apply((point) => T.at(source.mean(point, 1), 0))(x)))

/** The one of some values that belongs to an output. */
const ofOutput = (output: Tensor | undefined, values: readonly Tensor[]): Tensor =>
  values.reduce((others, value, place) => T.where(T.equal(output ?? 0, place), value, others))

/** The same maps, applied to one feature of each source. */
const mappedFeature =
  (outputs: readonly (readonly MappedTerm[])[]): FeatureSampler =>
  (random) => {
    const drawn = new Map<GpPrior, PointFunction>()
    for (const source of new Set(outputs.flat().map((term) => term.source))) {
      const [feature, sign] = [featureOf(source.kernel, random), randomSigns(random)]
      drawn.set(source, (x) => T.mul(sign, feature(x)))
    }
    return (x, output) =>
      ofOutput(
        output,
        outputs.map((terms) => sumOfAll(terms.map(({ source, apply }) => apply(lookup(drawn, source))(x)))),
      )
  }

/** @internal The methods of the exact GP whose outputs are these sums of terms. */
export const mappedMethods = (outputs: readonly (readonly MappedTerm[])[], site: ProcessSite): ProcessMethods => {
  const prior: GpPrior = {
    kernel: (x, y, pair) =>
      ofOutput(
        pair?.[0],
        outputs.map((first) =>
          ofOutput(
            pair?.[1],
            outputs.map((second) => covarianceOf(first, second, x, y)),
          ),
        ),
      ),
    mean: (x) => T.stack(outputs.map((terms) => meanOf(terms, x))),
  }
  Object.assign(prior.kernel, { feature: mappedFeature(outputs) })
  return { ...exactMethods(prior, site), prior, terms: outputs.length === 1 ? outputs[0] : undefined }
}

/** What all linear maps declare. Their outputs keep their relation only in the data's own units. */
export const mapDeclaration = {
  traits: [closedForm],
  takesPadding: true,
  takesDerivatives: true,
  needsDataUnits: true,
} as const

export interface MapDefinition<P extends ParamDefaults, S extends Settings>
  extends Omit<Declaration<P, S>, 'start'>, Pick<Declaration<P, S & Record<'of', Setting<Mappable>>>, 'start'> {
  /** The derivatives of `f` that it takes. Default 0. */
  readonly order?: number
  /** The new function at one point, of shape [columns], from the old one. It must be linear in `f`. */
  readonly apply: (f: PointFunction, x: Tensor, params: Bound<P, S>, site: Site) => Operand
}

/** Wraps a process, which comes last, for `pipe`. */
export type LinearMap = (process: Mappable) => Mappable

/** The limits that `Tensor.grad` takes at a distance of 0 reach the second derivative of a kernel, and not the fourth. */
const withoutSquareRoots =
  (f: PointFunction, { fault }: Site): PointFunction =>
  (x) => {
    const value = f(x)
    if (!hasSafeSqrt(value)) return value
    const problem = 'a second derivative needs a kernel with no square root of a distance, which the Matérns have'
    throw fault('of', problem, 'Use rbf, rationalQuadratic or periodic')
  }

/**
 * Makes a constructor of a linear map, from what it does to one function. The mean, the kernel and the covariance
 * with other maps of the same process are derived. It gains the option `of`, for that process.
 *
 * @example
 * const change = Process.defineMap({
 *   name: 'change',
 *   params: { lag: Param.fixed(1) },
 *   apply: (f, x, { lag }) => Tensor.sub(f(x), f(Tensor.sub(x, lag))),
 * })
 * const dailyChange = change({ of: Process.gp(Kernel.matern52()) })
 */
export const defineMap = <P extends ParamDefaults = None, S extends Settings = None>(
  definition: MapDefinition<P, S>,
): ((options: NonNullable<Arguments<P, S>[0]> & { readonly of: Mappable }) => Mappable) => {
  const { apply, order = 0, settings, ...declaration } = definition as unknown as MapDefinition<None, None>
  return define({
    start: () => ({}),
    ...declaration,
    ...mapDeclaration,
    isMappable: true,
    settings: { ...settings, of: required(mappable) },
    methods: (bound, site) => {
      const terms = (bound.of.terms ?? []).map((term): MappedTerm => {
        const inner = (f: PointFunction): PointFunction =>
          term.apply(order > 0 && order + term.order > 1 ? withoutSquareRoots(f, site) : f)
        return {
          source: term.source,
          order: order + term.order,
          apply: (f) => (x) => returnedNumber(site, apply(inner(f), x, bound, site)),
        }
      })
      return mappedMethods([terms], site)
    },
  })
}
