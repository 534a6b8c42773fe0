import { concatAll } from 'fp-ts/lib/Monoid.js'
import {
  condition,
  cpu,
  Encoder,
  evaluate,
  freeze,
  gram,
  Kernel,
  learned,
  Likelihood,
  load,
  model,
  Network,
  Param,
  parameters,
  predict,
  Process,
  reference,
  run,
  save,
  Spec,
  Tensor,
} from 'stochos'
import { describe, expect, it } from 'vitest'
import { allBackends } from '../support/backends.support.js'
import { expectClose, expectFailure } from '../support/expectations.support.js'
import { valueOf } from './evaluate.support.js'

const backend = reference()
const times = <Value>(count: number, make: (index: number) => Value): Value[] =>
  Array.from({ length: count }, (_, index) => make(index))
const nested = <Value>(depth: number, wrap: (inner: Value, index: number) => Value, core: Value): Value =>
  times(depth, (index) => index).reduce(wrap, core)
const gp = (kernel: Kernel) => model(Process.gp(kernel), Likelihood.gaussian())
const data = { x: [0, 1], y: [1, 2] }
const predicted = async (kernel: Kernel) =>
  run(predict(await run(condition(gp(kernel), data, { backend })), [0.5], { backend }))

describe('a fold of 3,000 kernels', () => {
  const terms = times(3000, () => Kernel.rbf())
  const left = terms.reduce((a, b) => Kernel.sum(a, b))

  it.each([
    ['from the left', left],
    ['from the right', terms.reduceRight((a, b) => Kernel.sum(b, a))],
    ['by the monoid', concatAll(Kernel.sumMonoid)(terms)],
  ])('adds up %s', async (_, kernel) => {
    expectClose(await run(gram(kernel, [0], [0, 1], { backend })), [[3000, 3000 * Math.exp(-0.5)]])
  })

  it('multiplies, and has the gradient of the one kernel that it equals', async () => {
    const lengthscale = (value: number) => ({
      lengthscale: Param.positive(value, { name: 'l' }),
      variance: Param.fixed(1),
    })
    const tied = lengthscale(Math.sqrt(3000))
    const product = times(3000, () => Kernel.rbf(tied)).reduce((a, b) => Kernel.product(a, b))
    const found = await run(evaluate(gp(product), data, { backend }))
    const expected = await run(evaluate(gp(Kernel.rbf(lengthscale(1))), data, { backend }))
    expectClose([found.value, Number(found.gradient.l) * Math.sqrt(3000)], [expected.value, expected.gradient.l])
  })

  it('prints, freezes, and gives its terms back', async () => {
    const fitted = await run(condition(gp(left), data, { backend }))
    expect(String(freeze(left))).toMatch(/^.{20,400}$/)
    expect(String(Kernel.sum(...terms))).toMatch(/^rbf\(.*\) \+ rbf\(.*\) \+ … 2998 more$/)
    expect(String(fitted).match(/\.lengthscale /g)).toHaveLength(3000)
    expect(learned(fitted, terms[0]).name).toBe('rbf')
  })

  it('names the place of a fault in its first term', async () => {
    const faulty = [Kernel.rbf({ variance: -1 }), ...terms].reduce((a, b) => Kernel.sum(a, b))
    await expectFailure(gram(faulty, [0]), 'ModelError', 'parts[0].variance')
  })
})

it.each([127, 128, 1024, 2100])('a fold of %i kernels is saved and loaded', async (count) => {
  const kernel = times(count, () => Kernel.rbf({ variance: 1 / count })).reduce((a, b) => Kernel.sum(a, b))
  const loaded = await run(load(save(await run(condition(gp(kernel), data, { backend }))), { backend }))
  expectClose(await run(predict(loaded, [0.5], { backend })), await predicted(Kernel.rbf()))
  expect(Object.keys(parameters(loaded))).toHaveLength(2 * count + 1)
})

it('a fold of up to 2,048 kernels keeps the paths of its nesting, and its partial sums', async () => {
  const first = Kernel.sum(Kernel.constant(), Kernel.constant())
  const kernel = nested(2046, (total) => Kernel.sum(total, Kernel.constant()), first)
  const fitted = await run(condition(gp(freeze(kernel)), data, { backend }))
  expect(Object.keys(parameters(fitted))[0]).toBe(`process.kernel${'.parts[0]'.repeat(2047)}.variance`)
  expectClose(await run(gram(kernel, [0], { backend })), [[2048]])
  expect(learned(await run(condition(gp(kernel), data, { backend })), first).args.parts).toHaveLength(2)
})

it('a fold that fits in a spec is saved with the paths of its nesting', async () => {
  const [scaled, pair] = [Kernel.scale(1), Kernel.sum(Kernel.rbf(), Kernel.rbf())]
  for (const kernel of [
    nested(125, (total) => Kernel.sum(total, Kernel.rbf()), pair),
    nested(200, (inner) => scaled(inner), Kernel.sum(pair, Kernel.rbf())),
  ]) {
    const fitted = await run(condition(gp(kernel), data, { backend }))
    expect(parameters(await run(load(save(fitted), { backend })))).toEqual(parameters(fitted))
  }
})

it('a flattened fold keeps a part that it holds twice', async () => {
  const pair = Kernel.sum(Kernel.constant(), Kernel.constant())
  const kernel = nested(2100, (total) => Kernel.sum(total, pair), pair)
  const decoded = await run(Spec.decode(Spec.encode(kernel), { like: kernel }))
  for (const one of [kernel, decoded]) {
    expectClose(await run(gram(one, [0], { backend })), [[4202]])
    expect(Object.keys(parameters(gp(one)))).toHaveLength(3)
  }
})

it('a sum that doubles 100 times is not expanded by its constructor', () => {
  expect(nested(100, (half) => Kernel.sum(half, half), Kernel.rbf()).args.parts).toHaveLength(2)
})

it('networks and encoders fold too', async () => {
  const plusOne = Network.fromFunction((point) => Tensor.add(point, 1))
  const network = nested<Network>(3000, (before) => Network.compose(before, plusOne), plusOne)
  expectClose(await run(gram(Kernel.warp(network)(Kernel.linear()), [0], { backend })), [[3001 ** 2]])

  const twice: Encoder<'queries'> = Encoder.join(Encoder.queries(), Encoder.queries())
  const encoder = nested(3000, (before) => Encoder.add(before, twice), twice)
  const neural = model(Process.neural(encoder, { inputs: 1 }), Likelihood.gaussian())
  expectClose((await run(predict(await run(condition(neural, data, { backend })), [2], { backend }))).mean, [6002])
})

describe('nesting that cannot be flattened', () => {
  const one = Kernel.constant()
  const horner = (depth: number): Kernel =>
    nested(depth, (inner, index) => (index % 2 ? Kernel.sum : Kernel.product)(inner, one), one)

  it('works as far as the call stack reaches', async () => {
    const [found, expected] = [horner(1096), Kernel.constant({ variance: 549 })]
    expectClose(await predicted(freeze(found)), await predicted(expected), 1e-9)
    expectClose(
      await run(
        gram(
          nested(1300, (inner) => Kernel.scale(1)(inner), one),
          [0],
          { backend },
        ),
      ),
      [[1]],
    )
  })

  it.each([3000, 30_000])('is refused at %i levels, with the remedy', async (depth) => {
    await expectFailure(gram(freeze(horner(depth)), [0]), 'ModelError', 'nested too deep', 'Kernel.sum(...kernels)')
    expect(String(horner(depth)).length).toBeLessThanOrEqual(400)
  })

  it('is not saved in a form that cannot be loaded', () => {
    expect(() => Spec.encode(horner(200))).toThrow('nested more than 256')
  })
})

describe.each([...new Set([...allBackends, cpu()])])('a tensor expression on $name', (backend) => {
  const valueAndSlope = (f: (x: Tensor) => Tensor): Promise<number[]> =>
    valueOf(
      ({ inputs: { x } }) => Tensor.concat([Tensor.vmap(f)(x), Tensor.vmap(Tensor.grad(f))(x)]),
      { x: [1, 2] },
      { backend },
    )

  it('can be a chain of 12,000 operations, under grad and vmap', async () => {
    const chain = (x: Tensor): Tensor => nested(12_000, (total) => Tensor.add(total, x), x)
    expectClose(await valueAndSlope(chain), [12_001, 24_002, 12_001, 12_001])
  })

  it('can be a chain of 12,000 views', async () => {
    const same = (square: Tensor): Tensor => Tensor.diagonal(Tensor.broadcast(Tensor.expandDims(square, -1), [2, 2, 2]))
    const chain = (x: Tensor): Tensor => nested(4000, same, Tensor.reshape(x, [2, 2]))
    const found = await valueOf(
      ({ inputs: { x } }) => Tensor.matmul(chain(x), chain(x)),
      { x: [1, 2, 3, 4] },
      { backend },
    )
    expectClose(found, [7, 10, 15, 22])
  })
})
