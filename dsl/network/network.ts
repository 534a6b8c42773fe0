import { returned } from '../component/checks.js'
import {
  type Arguments,
  type Bound,
  type Component,
  type Declaration,
  defineComponent,
  mapInner,
  type None,
  type ParamDefaults,
  type Site,
} from '../component/component.js'
import { callable, listOf, ofRole, required, type Settings } from '../component/setting.js'
import * as T from '../tensor/index.js'
import type { Operand, Tensor } from '../tensor/node.js'
import type { RandomSource } from '../tensor/random.js'
import { sizeOf } from '../tensor/shape.js'
import type { Chain, FirstInputs, LastOutputs, Sized, Width } from '../widths.js'

/** From one point, its features. Inside a definition, the random source of a Bayesian network is passed on implicitly. */
export type PointFunction = (point: Tensor, random?: RandomSource) => Tensor

/** A map from one point to its features. The widths are for the type checker, where they are known. */
export interface Network<Inputs extends number = number, Outputs extends Width = Width>
  extends Component<'network', PointFunction>, Sized<Inputs, Outputs> {}

/** Accepts a network. */
export const anyNetwork = ofRole<Network>('network')

export interface NetworkSite extends Site {
  /** For random weights. Only a network inside an implicit prior may use it. */
  readonly random: RandomSource
  /** @deprecated Use `random`. */
  readonly noise: RandomSource
}

export interface NetworkDefinition<P extends ParamDefaults, S extends Settings> extends Declaration<P, S> {
  readonly value: (point: Tensor, params: Bound<P, S>, site: NetworkSite) => Operand
}

export const flatten = (x: Tensor): Tensor => T.reshape(x, [sizeOf(x.shape)])

/** The arguments of a definition, whose inner networks will get this random source. */
export const withRandom = <Args extends object>(bound: Args, random: RandomSource | undefined): Args =>
  mapInner<Args, PointFunction>(bound, 'network', (network) => (point) => network(point, random))

/** Makes a constructor like `Network.affine`. */
export const define = <P extends ParamDefaults = None, S extends Settings = None>(
  definition: NetworkDefinition<P, S>,
): ((...options: Arguments<P, S>) => Network) =>
  defineComponent('network', definition, (params, site): PointFunction => {
    const refuse = (): never => {
      const remedy = 'Wrap the network in Implicit.fromNetwork, or use a deterministic one here'
      throw site.fault('', 'it has random weights, and is not inside an implicit prior', remedy)
    }
    return (point, random) => {
      const source = random ?? { uniform: refuse, normal: refuse }
      const own = { ...site, random: source, noise: source }
      const features = returned(site, definition.value(point, withRandom(params, random), own))
      return features.shape.length === 0 ? flatten(features) : features
    }
  })

const applying = define({
  name: 'function',
  settings: { apply: required(callable<(point: Tensor) => Tensor>()) },
  value: (point, { apply }) => apply(point),
})

/** A tensor function of one point, with no parameters. */
export const fromFunction = (apply: (point: Tensor) => Tensor): Network => applying({ apply })

const composed = define({
  name: 'compose',
  associative: 'layers',
  settings: { layers: required(listOf(anyNetwork)) },
  value: (point, { layers }) => layers.reduce((features, layer) => layer(features), point),
})

/** Each network in turn, first to last. */
export const compose = <const Layers extends readonly Network[]>(
  ...layers: Chain<Layers>
): Network<FirstInputs<Layers>, LastOutputs<Layers>> =>
  composed({ layers: layers as readonly Network[] }) as Network<never, never>
