import { returned } from '../component/checks.js'
import {
  type Arguments,
  type Bound,
  type Component,
  type Declaration,
  type Deferred,
  defineComponent,
  type None,
  type ParamDefaults,
  type Site,
} from '../component/component.js'
import { ofRole, type Settings } from '../component/setting.js'
import { flatten, withRandom } from '../network/network.js'
import * as T from '../tensor/index.js'
import type { Operand, Tensor } from '../tensor/node.js'
import type { RandomSource } from '../tensor/random.js'
import { type Shape, sizeOf } from '../tensor/shape.js'

/** One random function's values at one point. */
export type RandomFunction = (point: Tensor, random: RandomSource) => Tensor

/** A distribution over functions that is known only by how to draw from it: g(x, z; θ), with z random and θ learned. */
export type Implicit = Component<'implicit prior', RandomFunction>

export const anyImplicit = ofRole<Implicit>('implicit prior')

export interface ImplicitSite extends Site {
  /** z. Each call declares more of it; a function uses the same z at every point. */
  readonly random: RandomSource
  /** @deprecated Use `random`. */
  readonly noise: RandomSource
}

export interface ImplicitDefinition<P extends ParamDefaults, S extends Settings> extends Declaration<P, S> {
  /** g at one point of shape [columns]: one number, or one for each output. */
  readonly value: (point: Tensor, params: Bound<P, S>, site: ImplicitSite) => Operand
}

/**
 * Makes a constructor like `Implicit.randomFeatures`.
 *
 * @example
 * const lines = Implicit.define({
 *   name: 'lines',
 *   params: { slope: 1 },
 *   value: (point, { slope }, { random }) => Tensor.mul(slope, Tensor.dot(point, random.normal(point.shape))),
 * })
 */
export const define = <P extends ParamDefaults = None, S extends Settings = None>(
  definition: ImplicitDefinition<P, S>,
): ((...options: Arguments<P, S>) => Implicit) =>
  defineComponent(
    'implicit prior',
    definition,
    (params, site): RandomFunction =>
      (point, random) =>
        flatten(
          returned(site, definition.value(point, withRandom(params, random), { ...site, random, noise: random })),
        ),
  )

/** One function at all the rows of x: [rows, width]. */
export const functionAt = (prior: RandomFunction, x: Tensor, random: RandomSource): Tensor =>
  T.vmap((point) => prior(point, random))(x)

/** A random source that reads off one list of numbers, from its start. */
const reading = (take: (kind: keyof RandomSource, start: number, end: number) => Tensor): RandomSource => {
  let used = 0
  const next = (kind: keyof RandomSource) => (shape: Shape) =>
    T.reshape(take(kind, used, (used += sizeOf(shape))), shape)
  return { uniform: next('uniform'), normal: next('normal') }
}

/** What a prior gives, and the random draws that it makes, for points with this many columns. */
export const signatureOf = (
  prior: RandomFunction,
  columns: number,
): { width: number; declared: { kind: keyof RandomSource; end: number }[] } => {
  const declared: { kind: keyof RandomSource; end: number }[] = []
  const recording = reading((kind, start, end) => {
    declared.push({ kind, end })
    return T.zeros([end - start])
  })
  return { width: prior(T.zeros([columns]), recording).shape[0], declared }
}

/** `count` functions at the rows of x, as [count, rows, width]. Their z is a frozen parameter, with a row for each. */
export const frozenFunctions = (
  prior: RandomFunction,
  x: Tensor,
  count: number,
  draws: Deferred,
  site: Site,
): Tensor => {
  const { declared } = signatureOf(prior, x.shape[1])
  const size = declared.at(-1)?.end ?? 0
  if (size === 0)
    throw site.fault('prior', 'it draws no random numbers, so all its functions are equal', 'Give it a Bayesian part')
  const z = draws([count, size], (source, index) => source[declared.filter(({ end }) => index % size < end)[0].kind]())
  return T.vmap((row) =>
    functionAt(
      prior,
      x,
      reading((_, start, end) => T.slice(row, start, end)),
    ),
  )(z)
}
