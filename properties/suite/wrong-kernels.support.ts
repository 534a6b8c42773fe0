import { Kernel, type Operand, Tensor } from 'stochos'
import { checkKernel, type LawName } from 'stochos/properties'
import { checking, type WrongDefinition } from './check.support.js'

const { abs, add, div, dot, exp, mul, neg, relu, sin, sqrt, square, sub, sum, tanh } = Tensor

type Value = (x: Tensor, y: Tensor, params: Record<'lengthscale' | 'period', Tensor>) => Operand
type Claims = Partial<Record<'stationary' | 'isotropic' | 'differentiable', boolean>> & { readonly period?: 'period' }

const wrong = (name: string, law: LawName, value: Value, claims: Claims = {}): WrongDefinition => {
  const kernel = Kernel.define({ name: 'wrong', params: { lengthscale: 1, period: 1 }, value, ...claims })
  return { name, law, check: checking(checkKernel, kernel()) }
}

const definiteness = 'positive semi-definiteness'
const matern32 = (r: Tensor): Tensor => mul(add(1, mul(Math.sqrt(3), r)), exp(mul(-Math.sqrt(3), r)))
const wave = (phase: Tensor, lengthscale: Tensor): Tensor => exp(mul(-2, sum(square(div(sin(phase), lengthscale)))))

type Form = NonNullable<Parameters<typeof Kernel.define>[0]['stateSpace']>

const wrongForm = (name: string, value: (r: Tensor) => Tensor, stateSpace: () => ReturnType<Form>): WrongDefinition => {
  const kernel = Kernel.define({ name: 'wrong', value: (x, y) => value(Kernel.distance(x, y)), stateSpace })
  return { name, law: 'state-space form', check: checking(checkKernel, kernel()) }
}

export const wrongKernels: readonly WrongDefinition[] = [
  wrong('Periodic on Euclidean distance', definiteness, (x, y, { lengthscale, period }) =>
    wave(mul(Math.PI, Kernel.distance(x, y, period)), lengthscale),
  ),
  wrong('Matérn 3/2 on L1 distance', definiteness, (x, y, { lengthscale }) =>
    matern32(sum(abs(div(sub(x, y), lengthscale)))),
  ),
  wrong('Matérn 3/2 on L1 distance, with a lengthscale of 0.001', definiteness, (x, y, { lengthscale }) =>
    matern32(sum(abs(div(sub(x, y), mul(0.001, lengthscale))))),
  ),
  wrong('Periodic with a squared distance in the sine, as the DKNP paper prints it', definiteness, (x, y, params) =>
    wave(div(mul(Math.PI, Kernel.squaredDistance(x, y, 1)), params.period), params.lengthscale),
  ),
  wrong('The sigmoid kernel, tanh(x·x′ + 1)', definiteness, (x, y) => tanh(add(dot(x, y), 1))),
  wrong('A triangle, max(0, 1 − r), in several columns', definiteness, (x, y, { lengthscale }) =>
    relu(sub(1, Kernel.distance(x, y, lengthscale))),
  ),
  wrong("An RBF with the first point's lengthscale", 'symmetry', (x, y) =>
    exp(mul(-0.5, Kernel.squaredDistance(x, y, add(1, square(x))))),
  ),
  wrong('A square root with no guard at zero', 'finite values and gradients', (x, y, { lengthscale }) =>
    exp(neg(sqrt(Kernel.squaredDistance(x, y, lengthscale)))),
  ),
  wrong('A lengthscale that is cut off from its gradient', 'gradients', (x, y, { lengthscale }) =>
    exp(mul(-0.5, Kernel.squaredDistance(x, y, Tensor.stopGradient(lengthscale)))),
  ),
  wrong(
    'A squared distance as x·x − 2x·x′ + x′·x′',
    'stationarity',
    (x, y) => exp(mul(-0.5, relu(add(dot(x, x), mul(-2, dot(x, y)), dot(y, y))))),
    { stationary: true },
  ),
  wrong(
    'A product of exponentials, declared isotropic',
    'isotropy',
    (x, y, { lengthscale }) => exp(neg(sum(abs(div(sub(x, y), lengthscale))))),
    { isotropic: true },
  ),
  wrong(
    'Periodic without its π',
    'periodicity',
    (x, y, { lengthscale, period }) => wave(div(sub(x, y), period), lengthscale),
    { period: 'period' },
  ),
  wrong(
    'Matérn 3/2 on a root that is held above 0',
    'second derivatives',
    (x, y, { lengthscale }) => matern32(sqrt(Tensor.maximum(Kernel.squaredDistance(x, y, lengthscale), 1e-36))),
    { differentiable: true },
  ),
  wrong(
    'Matérn 1/2, declared differentiable',
    'second derivatives',
    (x, y, { lengthscale }) => exp(neg(Kernel.distance(x, y, lengthscale))),
    { differentiable: true },
  ),
  {
    name: "Matérn 3/2 with an RBF's frequencies",
    law: 'random features',
    check: checking(
      checkKernel,
      Kernel.define({
        name: 'wrong',
        value: (x, y) => matern32(Kernel.distance(x, y)),
        feature: (x, _, { random }) => Kernel.fourierFeature(x, random.normal(x.shape), random),
      })(),
    ),
  },
  wrongForm('Matérn 3/2 with a state of its value alone', matern32, () => ({
    covariance: () => [[1]],
    transition: (from, to) => [[matern32(sub(to, from))]],
  })),
  wrongForm(
    'Matérn 1/2 with the noise of a short step for every step',
    (r) => exp(neg(r)),
    () => ({
      covariance: () => [[1]],
      transition: (from, to) => [[exp(sub(from, to))]],
      noise: (from, to) => [[mul(2, sub(to, from))]],
    }),
  ),
]
