import { cpu, evaluate, Kernel, Likelihood, Mean, model, type Operand, Process, reference, run, Tensor } from 'stochos'
import { describe, expect, it } from 'vitest'
import { expectClose } from '../support/expectations.support.js'
import { valueOf } from './evaluate.support.js'

const { add, at, dot, exp, grad, mul, neg, safeSqrt, sin, square, sum, vmap } = Tensor

type Scalar = (x: Tensor) => Operand
const derivative = (order: number, f: Scalar): Scalar => (order === 0 ? f : grad(derivative(order - 1, f)))

describe.each([reference(), cpu()])('on $name', (backend) => {
  const expectValue = async (build: (x: Tensor) => Tensor, x: number[], expected: number[]): Promise<void> =>
    expectClose(await valueOf(({ inputs }) => build(inputs.x), { x }, { backend }), expected, 1e-13)
  const expectDerivative = (order: number, f: Scalar, x: number[], expected: number[]): Promise<void> =>
    expectValue(vmap(derivative(order, f)), x, expected)

  it('gives a gradient in the shape of its argument', async () => {
    await expectValue(
      grad((x) => mul(at(x, 0), sum(square(x)))),
      [1, 2],
      [7, 4],
    )
    await expectValue(
      grad(() => 3),
      [1, 2],
      [0, 0],
    )
    await expectValue(() => grad(sin)(1), [0], [Math.cos(1)])
  })

  it.each([1, 2, 3, 4])('nests to order %i', (order) =>
    expectDerivative(order, (x) => sin(mul(2, x)), [0.3], [2 ** order * Math.sin(0.6 + (order * Math.PI) / 2)]),
  )

  it('holds constant what the function closes over, even the argument itself', async () => {
    await expectValue((x) => grad((y) => dot(x, y))(x), [1, 2], [1, 2])
    // d/dx (x · d/dy (x + y)) is 1. Confusing the two variables gives 2.
    await expectDerivative(1, (x) => mul(x, grad((y) => add(x, y))(x)), [5], [1])
  })

  it('works inside and around vmap', async () => {
    const f = (x: Tensor): Tensor => sum(vmap((entry) => mul(entry, entry, at(x, 0)))(x))
    const hessian = (x: Tensor): Tensor => vmap((unit) => grad((y) => dot(grad(f)(y), unit))(x))(Tensor.eye(2))
    await expectValue(hessian, [1, 2], [6, 4, 4, 2])
    await expectValue(
      grad((x) => sum(vmap(grad(sin))(x))),
      [1, 2],
      [-Math.sin(1), -Math.sin(2)],
    )
  })

  it('differentiates a factorization twice', () => {
    // log det [[x, 1], [1, x]] = log(x² − 1).
    const logDeterminant = (x: Tensor): Tensor => {
      const factor = Tensor.factorize(Tensor.where(Tensor.eye(2), x, 1), { name: 'the matrix' })
      return mul(2, sum(Tensor.log(Tensor.diagonal(factor))))
    }
    return expectDerivative(2, logDeterminant, [2], [-10 / 9])
  })

  it('differentiates logGamma twice and three times', async () => {
    const [zeta2, zeta3] = [Math.PI ** 2 / 6, 1.2020569031595942]
    await expectDerivative(2, Tensor.logGamma, [0.5, 1, 3], [3 * zeta2, zeta2, zeta2 - 1.25])
    await expectDerivative(3, Tensor.logGamma, [1], [-2 * zeta3])
  })

  it('gives safeSqrt no slope at 0 or below, to any order', async () => {
    await expectDerivative(1, safeSqrt, [-1, 0, 4], [0, 0, 1 / 4])
    await expectDerivative(2, safeSqrt, [-1, 0, 4], [0, 0, -1 / 32])
    await expectDerivative(3, safeSqrt, [-1, 0, 4], [0, 0, 3 / 256])
    await expectDerivative(2, (x) => mul(x, exp(safeSqrt(x))), [-1], [0])
  })

  it('takes the limit through safeSqrt when vmap lies between the two derivatives', () => {
    const flatAtZero = (r: Tensor): Tensor => mul(add(1, r), exp(neg(r)))
    const slopes = (x: Tensor): Tensor =>
      vmap((weight) => grad((y) => mul(weight, flatAtZero(safeSqrt(dot(y, y)))))(x))(Tensor.constant([1, 2]))
    return expectValue(
      grad((x) => sum(slopes(x))),
      [0, 0],
      [-3, -3],
    )
  })
})

it('a fit can differentiate a definition that uses grad', async () => {
  const gradientWith = async (value: (x: Tensor, rate: Tensor) => Tensor): Promise<number[]> => {
    const mean = Mean.define({ name: 'slope', params: { rate: 2 }, value: (x, { rate }) => value(at(x, 0), rate) })
    const gp = model(Process.gp(Kernel.rbf(), { mean: mean() }), Likelihood.gaussian())
    return Object.values((await run(evaluate(gp, { x: [0, 1, 2], y: [1, 0, 2] }))).gradient) as number[]
  }
  const byHand = await gradientWith((x, rate) => mul(rate, Tensor.cos(mul(rate, x))))
  expectClose(await gradientWith((x, rate) => grad((y) => sin(mul(rate, y)))(x)), byHand, 1e-13)
})

it('refuses what is no function to one number', () => {
  expect(() => grad(square)(Tensor.zeros([2]))).toThrow('Tensor.grad: shape [2] is not one number. Sum it first.')
  expect(() => grad(Tensor.zeros([]) as never)(1)).toThrow('Tensor.grad: expected a function, got a tensor')
  expect(() => grad(sin)([1] as never)).toThrow('wrap an array in Tensor.constant')
})
