import { type Component, cpu, Kernel, reference, run, Tensor, type VerbOptions } from 'stochos'
import { assertLaws, checkKernel } from 'stochos/properties'
import { describe, expect, it } from 'vitest'
import { expectClose } from '../support/expectations.support.js'
import { valueOf } from './evaluate.support.js'

const { abs, add, dot, exp, grad, mul, neg, square, sub, sum } = Tensor

type Pair = Kernel extends Component<string, infer Behaviour> ? Behaviour : never

/** ∂²k/∂xᵢ∂yⱼ, by row. */
const mixed = (k: Pair, x: Tensor, y: Tensor): Tensor =>
  Tensor.vmap((unit) => grad((second) => dot(grad((first) => k(first, second))(x), unit))(y))(Tensor.eye(x.shape[0]))

const mixedAt = (part: Kernel, x: number[], y: number[], options?: VerbOptions): Promise<number[]> =>
  valueOf(({ part: k, inputs }) => mixed(k, inputs.x, inputs.y), { x, y }, { part, ...options })

const variance = 1.7
const lengthscale = [0.5, 2, 1.3]

/** For k = v·f(r) and u = (x − y)/ℓ², it is v·(δᵢⱼ·A/ℓᵢ² − uᵢ·uⱼ·B), with A = −f′/r and B = −A′/r. */
const closedForm = (c: 3 | 5, offset: number[]): number[] => {
  const r = Math.hypot(...offset.map((gap, i) => gap / lengthscale[i]))
  const [a, u] = [Math.sqrt(c) * r, offset.map((gap, i) => gap / lengthscale[i] ** 2)]
  const [A, B] = c === 3 ? [3, r && Math.sqrt(27) / r] : [(5 / 3) * (1 + a), 25 / 3]
  return u.flatMap((ui, i) =>
    u.map((uj, j) => variance * Math.exp(-a) * ((i === j ? A / lengthscale[i] ** 2 : 0) - ui * uj * B)),
  )
}

const ofDistance = (c: number, f: (a: () => Tensor) => Tensor): Kernel =>
  Kernel.define({
    name: 'own',
    params: { variance, lengthscale },
    value: (x, y, params) =>
      mul(
        params.variance,
        f(() => mul(Math.sqrt(c), Kernel.distance(x, y, params.lengthscale))),
      ),
  })()

const own32 = ofDistance(3, (distance) => ((a) => mul(add(1, a), exp(neg(a))))(distance()))
const own52 = ofDistance(5, (distance) => ((a) => mul(add(1, a, mul(square(a), 1 / 3)), exp(neg(a))))(distance()))

// Through Kernel.distance, the limit errs by r and the quotient by ε/r. They meet at 4√ε = 6e-8.
const materns = [
  { name: 'matern32', c: 3, kernel: Kernel.matern32({ variance, lengthscale }), tolerance: 1e-13 },
  { name: 'matern52', c: 5, kernel: Kernel.matern52({ variance, lengthscale }), tolerance: 1e-13 },
  { name: "a user's Matérn 3/2", c: 3, kernel: own32, tolerance: 2e-7 },
  { name: "a user's Matérn 5/2", c: 5, kernel: own52, tolerance: 2e-7 },
] as const

const origin = [0, 0, 0]
const point = [0.3, -1, 2]

describe.each(materns)('∂²k/∂x∂x′ of $name', ({ c, kernel, tolerance }) => {
  it.each([reference(), cpu()])('is right where the points coincide, on $name', async (backend) => {
    expectClose(await mixedAt(kernel, point, point, { backend }), closedForm(c, origin), 1e-13)
  })

  it('is right there in float32', async () => {
    expectClose(await mixedAt(kernel, point, point, { precision: 'float32' }), closedForm(c, origin), 1e-6)
  })

  it('is right at every distance', async () => {
    for (const power of [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 18, 30, 100, 160, 200]) {
      const offset = point.map((entry) => entry * 10 ** -power)
      expectClose(await mixedAt(kernel, offset, origin), closedForm(c, offset), tolerance)
    }
  })

  it('has the gradient by the parameters that a fit to slopes needs', async () => {
    const found = await valueOf(
      ({ part, inputs, gradient }) => {
        const { parameters } = gradient(sum(mixed(part, inputs.x, inputs.x)))
        return Tensor.concat([Tensor.stack([parameters['kernel.variance']]), parameters['kernel.lengthscale']])
      },
      { x: point },
      { part: kernel },
    )
    const terms = lengthscale.map((length) => (c === 3 ? 3 : 5 / 3) / length ** 2)
    const byLength = terms.map((term, i) => (-2 * variance * term) / lengthscale[i])
    expectClose(found, [terms[0] + terms[1] + terms[2], ...byLength], 1e-13)
  })
})

it('the limit holds for a kernel that takes its distance twice', async () => {
  const twice = ofDistance(3, (a) => mul(add(1, a()), exp(neg(a()))))
  expectClose(await mixedAt(twice, point, point), closedForm(3, origin), 1e-13)
})

it('the second derivative of a Matérn 5/2 process has variance 25v/ℓ⁴', async () => {
  const curvature = (k: Pair, x: Tensor): Tensor => {
    const slope = (f: (at: Tensor) => Tensor) => (at: Tensor) => sum(grad(f)(at))
    return slope(slope((second) => slope(slope((first) => k(first, second)))(x)))(x)
  }
  const kernel = Kernel.matern52({ variance, lengthscale: 2 })
  const found = await valueOf(({ part, inputs }) => curvature(part, inputs.x), { x: [1] }, { part: kernel })
  expectClose(found, [(25 * variance) / 16], 1e-13)
})

it('the slopes of arcCosine of order 1 are uncorrelated, with variance v/ℓ²', async () => {
  // The slope of a ReLU unit is a step times its weight, and 2·E step²·wᵢ·wⱼ = δᵢⱼ.
  const expected = lengthscale.flatMap((length, i) => lengthscale.map((_, j) => (i === j ? variance / length ** 2 : 0)))
  const kernel = Kernel.arcCosine({ variance, lengthscale })
  expectClose(await mixedAt(kernel, point, point), expected, 1e-13)
  expectClose(await mixedAt(kernel, point, point.with(0, 0.3 + 1e-15)), expected, 1e-13)
})

describe('the law of second derivatives', () => {
  const verdict = async (kernel: Kernel, differentiable?: boolean): Promise<boolean | undefined> => {
    const { laws } = await run(checkKernel(kernel, { differentiable, columns: [3], cases: 24 }))
    return laws.find(({ name }) => name === 'second derivatives')?.passed
  }
  const onAbs = Kernel.define({
    name: 'onAbs',
    value: (x, y) => ((r) => mul(add(1, r), exp(neg(r))))(abs(Tensor.at(sub(x, y), 0))),
  })()

  it('holds a kernel to it if all its parts declare it', async () => {
    expect(await verdict(Kernel.sum(Kernel.matern32(), Kernel.linear()))).toBe(true)
    expect(await verdict(Kernel.sum(Kernel.matern32(), Kernel.matern12()))).toBeUndefined()
    expect(await verdict(onAbs)).toBeUndefined()
  })

  it('holds any kernel to it on request', async () => {
    expect(await verdict(own32, true)).toBe(true)
    expect(await verdict(onAbs, true)).toBe(false)
    expect(await verdict(Kernel.matern12(), true)).toBe(false)
  })

  it.each([1e9, 1e12])('allows for the coarse steps beside %d', async (lower) => {
    await assertLaws(
      checkKernel(Kernel.matern32({ lengthscale: 0.1 }), { range: [lower, Infinity], columns: [3], cases: 24 }),
    )
  })

  it.each([1e-5, 1e9])('finds the step for a lengthscale of %d', async (length) => {
    expect(await verdict(Kernel.matern32({ lengthscale: length }))).toBe(true)
  })
})
