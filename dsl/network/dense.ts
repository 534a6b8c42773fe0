import type { Draws, Site } from '../component/component.js'
import {
  boolean,
  listOf,
  oneOf,
  optional,
  positiveNumber,
  readSettings,
  required,
  wholeNumber,
} from '../component/setting.js'
import type { Nested } from '../tensor/number-array.js'
import { deferred, type Param } from '../component/param.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { sameShape, type Shape, showShape } from '../tensor/shape.js'
import { counted } from '../wording.js'
import { anyNetwork, compose, define, flatten, type Network } from './network.js'

const activation = (name: string, apply: (x: Tensor) => Tensor): (() => Network<number, 'same'>) =>
  define({ name, value: (point) => apply(point) }) as () => Network<number, 'same'>

/** tanh x, of each feature. */
export const tanh = activation('tanh', T.tanh)
/** max(x, 0), of each feature. */
export const relu = activation('relu', T.relu)
/** 1/(1 + e⁻ˣ), of each feature. */
export const sigmoid = activation('sigmoid', T.sigmoid)
/** log(1 + eˣ), of each feature. */
export const softplus = activation('softplus', T.softplus)

const activations = { tanh, relu, sigmoid, softplus }
export type Activation = keyof typeof activations

export interface Widths<Inputs extends number, Outputs extends number> {
  /** Default: whatever arrives. Give it to have it checked. */
  readonly inputs?: Inputs
  readonly outputs: Outputs
}

type Sizing<More> = <const Outputs extends number, const Inputs extends number = number>(
  options: Widths<Inputs, Outputs> & More,
) => Network<NoInfer<Inputs>, NoInfer<Outputs>>

const widths = { inputs: optional(wholeNumber(1)), outputs: required(wholeNumber(1)) }

const flatInput = (point: Tensor, inputs: number | undefined, { fault }: Site): Tensor => {
  const flat = flatten(point)
  if (inputs === undefined || inputs === flat.shape[0]) return flat
  throw fault('inputs', `it takes ${counted(inputs, 'input')}, and gets ${flat.shape[0]}`, 'Make the widths meet')
}

/** Uniform in ±1/√inputs. */
export const fanIn =
  (inputs: number) =>
  (draws: Draws): number =>
    (2 * draws.uniform() - 1) / Math.sqrt(inputs)

/** x·weights + bias, on the flattened input. Unless given, both start uniform in ±1/√inputs. */
export const affine = define({
  name: 'affine',
  params: { weights: deferred(), bias: deferred() },
  settings: widths,
  value: (point, { weights, bias, inputs, outputs }, site) => {
    const x = flatInput(point, inputs, site)
    const initial = fanIn(x.shape[0])
    return T.add(T.matmul(x, weights([x.shape[0], outputs], initial)), bias([outputs], initial))
  },
}) as Sizing<{ readonly weights?: Nested | Param; readonly bias?: Nested | Param }>

/**
 * An affine map whose weights and biases are Gaussian, from N(0, 1) with no fan-in scaling, for an implicit prior.
 * `constrained`, the default, learns one mean and deviation for all weights and one for all biases; else each has its own.
 */
export const bayesianAffine = define({
  name: 'bayesianAffine',
  params: {
    weightMean: deferred(),
    weightDeviation: deferred('positive'),
    biasMean: deferred(),
    biasDeviation: deferred('positive'),
  },
  settings: { ...widths, constrained: optional(boolean, true) },
  value: (point, params, site) => {
    const x = flatInput(point, params.inputs, site)
    const drawn = (kind: 'weight' | 'bias', shape: Shape): Tensor => {
      const learned = params.constrained ? [] : shape
      const [mean, deviation] = [params[`${kind}Mean`](learned, () => 0), params[`${kind}Deviation`](learned, () => 1)]
      return T.add(mean, T.mul(deviation, site.random.normal(shape)))
    }
    return T.add(T.matmul(x, drawn('weight', [x.shape[0], params.outputs])), drawn('bias', [params.outputs]))
  },
}) as Sizing<
  { readonly constrained?: boolean } & {
    readonly [Key in `${'weight' | 'bias'}${'Mean' | 'Deviation'}`]?: Nested | Param
  }
>

export const hiddenLayers = listOf(wholeNumber(1))
export const activationName = oneOf(...(Object.keys(activations) as Activation[]))

/** Maps to each width in turn, with an activation between neighbours and none after the last. */
export const alternating = (
  sizes: readonly number[],
  between: Activation,
  map: (outputs: number, place: number) => Network,
): Network =>
  compose(...sizes.flatMap((size, place) => [...(place > 0 ? [activations[between]()] : []), map(size, place)]))

const mlpSettings = { ...widths, hidden: required(hiddenLayers), activation: optional(activationName, 'tanh') }

/** Affine maps through the `hidden` widths. The activation defaults to 'tanh', which keeps a deep kernel smooth. */
export const mlp = ((options: unknown): Network => {
  const { values, faults } = readSettings(mlpSettings, options)
  if (faults.length > 0) return { ...compose(), faults }
  return alternating([...values.hidden, values.outputs], values.activation, (outputs, place) =>
    affine({ outputs, inputs: place === 0 ? values.inputs : undefined }),
  )
}) as Sizing<{ readonly hidden: readonly number[]; readonly activation?: Activation }>

/** x·weights, with no bias. */
export const linear = define({
  name: 'linear',
  params: { weights: deferred() },
  settings: widths,
  value: (point, { weights, inputs, outputs }, site) => {
    const x = flatInput(point, inputs, site)
    return T.matmul(x, weights([x.shape[0], outputs], fanIn(x.shape[0])))
  },
}) as Sizing<{ readonly weights?: Nested | Param }>

/** gain·(x − mean)/√(variance + 1e-5) + shift, over a point's features. The gain starts at 1 and the shift at 0. */
export const layerNorm = define({
  name: 'layerNorm',
  params: { gain: deferred(), shift: deferred() },
  value: (point, { gain, shift }) => {
    const centred = T.sub(point, T.mean(point))
    const normalised = T.mul(centred, T.div(1, T.sqrt(T.add(T.mean(T.square(centred)), 1e-5))))
    return T.add(
      T.mul(
        normalised,
        gain(point.shape, () => 1),
      ),
      shift(point.shape, () => 0),
    )
  },
}) as () => Network<number, 'same'>

const skipping = define({
  name: 'residual',
  settings: { of: required(anyNetwork) },
  value: (point, { of }, { fault }) => {
    const change = of(point)
    if (sameShape(change.shape, point.shape)) return T.add(point, change)
    throw fault('of', `it takes shape ${showShape(point.shape)} to ${showShape(change.shape)}`, 'Keep the width')
  },
})

/** x + network(x). */
export const residual = (of: Network): Network<number, 'same'> => skipping({ of }) as Network<number, 'same'>

/**
 * [x, sin ωx, cos ωx], with `count` learned angular frequencies ω for each input, which start evenly spaced up to
 * `highest`. Set that at or above 2π over the shortest period or feature that you expect.
 */
export const fourier = define({
  name: 'fourier',
  params: { frequencies: deferred() },
  settings: { count: required(wholeNumber(1)), highest: required(positiveNumber) },
  value: (point, { frequencies, count, highest }) => {
    const x = flatten(point)
    const rates = frequencies([x.shape[0], count], (_, index) => (((index % count) + 1) * highest) / count)
    const angles = flatten(T.mul(T.expandDims(x, 1), rates))
    return T.concat([x, T.sin(angles), T.cos(angles)])
  },
})
