import { requireOne, requireOneOrEach } from '../component/checks.js'
import { boolean, optional, readSettings, required, wholeNumber } from '../component/setting.js'
import { type Activation, activationName, alternating, bayesianAffine, hiddenLayers, tanh } from '../network/dense.js'
import { convolution, image, imageSettings, type ImageShape, pooling } from '../network/image.js'
import { anyNetwork, compose, type Network } from '../network/network.js'
import { frozen } from '../component/param.js'
import * as T from '../tensor/index.js'
import { define, type Implicit } from './implicit.js'

const ofNetwork = define({
  name: 'network',
  settings: { network: required(anyNetwork) },
  value: (point, { network }) => network(point),
})

/** The functions of any network with Bayesian parts. */
export const fromNetwork = (network: Network): Implicit => ofNetwork({ network })

const outputs = optional(wholeNumber(1), 1)

export interface BayesianNetworkOptions {
  /** Default [10, 10]. */
  readonly hidden?: readonly number[]
  /** Default 1, which all outputs of a layer then share. */
  readonly outputs?: number
  /** Default 'tanh'. */
  readonly activation?: Activation
  /** Default true: four learned numbers for each affine map. Without it, small data sets are overfitted badly. */
  readonly constrained?: boolean
}

const networkSettings = {
  hidden: optional(hiddenLayers, [10, 10]),
  outputs,
  activation: optional(activationName, 'tanh'),
  constrained: optional(boolean, true),
}

/** A network of Bayesian affine maps. */
export const bayesianNetwork = (options?: BayesianNetworkOptions): Implicit => {
  const { values, faults } = readSettings(networkSettings, options)
  const { hidden, activation, constrained } = values
  const maps = alternating([...hidden, values.outputs], activation, (size) =>
    bayesianAffine({ outputs: size, constrained }),
  )
  return { ...fromNetwork(maps), faults }
}

/**
 * √(2·variance/features)·cos((x/lengthscale)·Ω + c)·w, where all functions share the frozen Ω and c, and w is standard
 * normal. As `features` (default 100) grows, the covariance tends to that of `Kernel.rbf`.
 */
export const randomFeatures = define({
  name: 'randomFeatures',
  params: { variance: 1, lengthscale: 1, frequencies: frozen(), phases: frozen() },
  settings: { features: optional(wholeNumber(1), 100), outputs },
  value: (point, { variance, lengthscale, frequencies, phases, features, outputs }, site) => {
    requireOne(site, 'variance', variance)
    requireOneOrEach(site, 'lengthscale', lengthscale, point.shape[0], 'column')
    const angles = T.add(
      T.matmul(
        T.div(point, lengthscale),
        frequencies([point.shape[0], features], (draws) => draws.normal()),
      ),
      phases([features], (draws) => 2 * Math.PI * draws.uniform()),
    )
    return T.mul(
      T.sqrt(T.mul(variance, 2 / features)),
      T.matmul(T.cos(angles), site.random.normal([features, outputs])),
    )
  },
})

export interface ConvolutionalOptions extends ImageShape {
  /** The channels of each stage. Default [4, 8]. */
  readonly stages?: readonly number[]
  /** Default 1. */
  readonly outputs?: number
}

const convolutionalSettings = { ...imageSettings, stages: optional(hiddenLayers, [4, 8]), outputs }

/** For images: stages of 3 × 3 convolution, tanh and 2 × 2 max-pooling, all deterministic, then an unconstrained Bayesian map. */
export const convolutional = (options: ConvolutionalOptions): Implicit => {
  const { values, faults } = readSettings(convolutionalSettings, options)
  if (faults.length > 0) return { ...fromNetwork(compose()), faults }
  const { stages, outputs, ...shape } = values
  const features = stages.flatMap((channels) => [convolution({ channels }), tanh(), pooling()])
  return fromNetwork(compose(image(shape), ...features, bayesianAffine({ outputs, constrained: false })))
}
