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
import type { Noise } from '../tensor/random.js'
import { sizeOf } from '../tensor/shape.js'
import type { Chain, FirstInputs, LastOutputs, Sized, Width } from '../widths.js'

/** From one point, its features. Inside a definition, the noise of a Bayesian network is passed on unasked. */
export type PointFunction = (point: Tensor, noise?: Noise) => Tensor

/** A map from one point to its features. The widths are for the type checker, where they are known. */
export interface Network<Inputs extends number = number, Outputs extends Width = Width>
  extends Component<'network', PointFunction>, Sized<Inputs, Outputs> {}

/** Accepts a network. */
export const anyNetwork = ofRole<Network>('network')

export interface NetworkContext extends Site {
  /** For random weights. Only a network inside an implicit prior may use it. */
  readonly noise: Noise
}

export interface NetworkDefinition<P extends ParamDefaults, S extends Settings> extends Declaration<P, S> {
  readonly value: (point: Tensor, params: Bound<P, S>, context: NetworkContext) => Operand
}

export const flatten = (x: Tensor): Tensor => T.reshape(x, [sizeOf(x.shape)])

/** The arguments of a definition, whose inner networks will get this noise. */
export const withNoise = <Args extends object>(bound: Args, noise: Noise | undefined): Args =>
  mapInner<Args, PointFunction>(bound, 'network', (network) => (point) => network(point, noise))

/** Makes a constructor like `Network.affine`. */
export const define = <P extends ParamDefaults = None, S extends Settings = None>(
  definition: NetworkDefinition<P, S>,
): ((...options: Arguments<P, S>) => Network) =>
  defineComponent('network', definition, (params, site): PointFunction => {
    const refuse = (): never => {
      const remedy = 'Wrap the network in Implicit.fromNetwork, or use a deterministic one here'
      throw site.fault('', 'it has random weights, and is not inside an implicit prior', remedy)
    }
    return (point, noise) => {
      const context = { ...site, noise: noise ?? { uniform: refuse, normal: refuse } }
      const features = returned(site, definition.value(point, withNoise(params, noise), context))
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
