import { Kernel, Likelihood, Mean, model, type ModelOptions, Param, Process, Tensor } from '../../src/index.js'
import { type Covariance, normalLogDensity, rbf, type Regression, total } from './textbook.support.js'

export const gp = <Outputs extends number>(
  kernel: Kernel<Outputs>,
  variance: number | readonly number[] | Param = 0.1,
  options?: ModelOptions<never>,
) => model(Process.gp(kernel), Likelihood.gaussian({ variance }), options)

export const noRows = { x: [], y: [] }

export const wave = { x: [-1.7, -0.9, -0.2, 0.4, 1.3, 2.1, 2.4], y: [-0.8, -1.1, 0.1, 0.3, 1.2, 0.5, 0.9] }

export const newPoints = [-2.5, 0.1, 1.3]

export const smoothStart = { lengthscale: 0.8, variance: 1.5, noise: 0.2 }

/** An `rbf` model whose parameters are named as in `smoothStart`. */
export const smooth = (options?: ModelOptions<never>) => {
  const named = (name: keyof typeof smoothStart): Param => Param.positive(smoothStart[name], { name })
  return gp(Kernel.rbf({ lengthscale: named('lengthscale'), variance: named('variance') }), named('noise'), options)
}

/** `smooth` on `wave`, for the textbook. */
export const smoothRegression = (values: Record<string, unknown> = smoothStart) => {
  const { lengthscale, variance, noise } = values as typeof smoothStart
  return { kernel: rbf(lengthscale, variance), noise, ...wave } satisfies Regression<number>
}

/** Two outputs with B = W·Wᵀ + diag(variance), and different noise. */
export const twoOutputKernel = Kernel.coregionalize({ outputs: 2, mixing: [[1], [-0.5]], variance: [0.2, 0.5] })(
  Kernel.rbf(),
)
const outputCovariance = [
  [1.2, -0.5],
  [-0.5, 0.75],
]
export const twoOutputNoise = [0.1, 0.3]

export interface OutputAt {
  readonly x: number
  readonly output: number
}

export const twoOutputCovariance: Covariance<OutputAt> = (first, second) =>
  outputCovariance[first.output][second.output] * rbf(1, 1)(first.x, second.x)

/** By point, and then by output. */
export const bothOutputs = (points: readonly number[]): OutputAt[] =>
  points.flatMap((x) => [0, 1].map((output) => ({ x, output })))

export const inPairs = (values: readonly number[]): number[][] =>
  values.flatMap((value, place) => (place % 2 === 0 ? [[value, values[place + 1]]] : []))

const nothing = Kernel.constant({ variance: Param.fixed(0) })

export const scatter = { x: [0, 1, 2, 3, 4], y: [1, 4, 2, 6, 2] }

/** Independent draws from N(level, noise). On `scatter` the optimum is level 3 and noise 3.2. */
export const independent = (
  level: Param = Param.real(0, { name: 'level' }),
  noise: Param = Param.positive(1, { name: 'noise' }),
) => model(Process.gp(nothing, { mean: Mean.constant({ value: level }) }), Likelihood.gaussian({ variance: noise }))

export const scatterLogDensity = (level: number, noise: number): number =>
  total(scatter.y.map((value) => normalLogDensity(value, level, noise)))

/** Its objective is −½(y − curve(knob))², and a constant. */
export const curved = (curve: (knob: Tensor) => Tensor, start: number) => {
  const mean = Mean.define({
    name: 'curve',
    params: { knob: Param.real(start, { name: 'knob' }) },
    value: (_point, { knob }) => curve(knob),
  })
  return model(Process.gp(nothing, { mean: mean() }), Likelihood.gaussian({ variance: Param.fixed(1) }))
}

const equicorrelated = Kernel.define({
  name: 'equicorrelated',
  params: { correlation: Param.real(0) },
  value: (x, y, { correlation }) => Tensor.where(Tensor.equal(Tensor.sum(Tensor.sub(x, y)), 0), 1, correlation),
})

/** Two values with unit variances. Their matrix cannot be factorised unless the correlation is between −1 and 1. */
export const correlated = (start: number) =>
  gp(equicorrelated({ correlation: Param.real(start, { name: 'correlation' }) }), Param.fixed(0))

/** Since y₀² + y₁² = 2, the only optimum of `correlated` is at y₀·y₁ = 0.28. */
export const pair = { x: [0, 1], y: [1.4, 0.2] }
