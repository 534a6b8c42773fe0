import { uniformAt } from '../../../dsl/threefry.js'
import type { Counter, FunctionWriter, Integer, Vector } from './function-writer.js'

/** The memory that a random function uses: numbers, and then integers. */
export const layout = { numbers: 2 ** 13, bytes: 2 ** 14 } as const

interface Scope {
  readonly vectors: Vector[]
  readonly variables: Vector[]
  readonly integers: Integer[]
  readonly counters: Counter[]
}

/**
 * Writes random lines, blocks and calls, with more values alive than there are registers. All numbers stay whole and small,
 * so that every printer must give the same bits. Memory is used from `origin` on. The callee takes three integers.
 */
export const writeRandomly = (code: FunctionWriter, seed: number, origin: number, callee?: string): void => {
  const { lanes, width, integer } = code
  let draws = 0
  const below = (count: number): number => Math.floor(count * uniformAt(seed, 0, draws++, 0))
  const oneOf = <Item>(items: readonly Item[]): Item => items[below(items.length)]
  const reduced = (x: Vector): Vector => code.negatedMultiplyAdd(code.floor(code.divide(x, 512)), 512, x)
  const address = (): number => width * below(256)

  const writeBlock = (outer: Scope, depth: number): void => {
    const scope = {
      vectors: [...outer.vectors],
      variables: [...outer.variables],
      integers: [...outer.integers],
      counters: [...outer.counters],
    }
    const { vectors, variables, integers, counters } = scope
    const vector = (): Vector =>
      below(8) === 0 ? code.constant(below(9)) : oneOf(oneOf([variables, vectors, vectors.slice(-3)]))
    const whole = (): Integer => (below(5) === 0 ? below(2 ** 20) - 9 : oneOf(oneOf([integers, counters])))
    const running = (): Integer => oneOf(oneOf([integers, counters]))
    const small = (count: number): Integer => integer.remainder(running(), count)
    const pointer = (): Integer => integer.multiply(small(61), width)
    /** A fixed address and a pointer, of which either may hold the origin. */
    const place = (from: number = 0): [number, Integer] =>
      below(2)
        ? [origin + from + address(), below(4) ? pointer() : 0]
        : [from + address(), integer.add(pointer(), origin)]
    const computed = (): Vector =>
      oneOf([
        () => reduced(oneOf([code.add, code.subtract, code.multiply])(vector(), vector())),
        () => reduced(oneOf([code.multiplyAdd, code.negatedMultiplyAdd])(vector(), vector(), vector())),
        () => oneOf([code.maximum, code.minimum, code.atMost])(vector(), vector()),
        () => code.select(code.less(vector(), vector()), vector(), vector()),
        () => code.load(...place(), below(4), lanes),
        () => code.shuffle(() => below(lanes), vector()),
        () => code.shuffle(() => below(2 * lanes), vector(), vector()),
        () => {
          // One round of a transposition, for which there are instructions of its own.
          const [size, side] = [2 ** below(Math.log2(lanes)), below(2)]
          return code.shuffle((lane) => (lane & ~size) + side * size + (lane & size ? lanes : 0), vector(), vector())
        },
        () => code.fold(vector(), code.maximum),
        () => code.fromInteger(small(512)),
        () => code.copy(vector()),
        vector,
      ])()
    const statements = [
      () => vectors.push(computed()),
      () => vectors.push(computed()),
      () => variables.push(code.variable(computed())),
      () => code.set(oneOf(variables), computed()),
      () => {
        const variable = oneOf(variables)
        const operands = [vector(), code.constant(below(3))].toSpliced(below(3), 0, variable)
        code.set(variable, code.multiplyAdd(operands[0], operands[1], operands[2]))
        code.set(variable, reduced(variable))
      },
      () => {
        const count = 1 + below(lanes)
        code.save(...place(), 1 + below(2), count, vector(), below(2) * below(lanes - count + 1))
      },
      () => {
        const count = 1 + below(lanes)
        code.save(...place(), 1, count, code.load(...place(), 1, count))
      },
      () =>
        integers.push(
          oneOf([integer.add, integer.subtract, integer.multiply, integer.minimum, integer.less])(running(), whole()),
        ),
      () =>
        integers.push(
          oneOf([integer.divide, integer.remainder])(running(), integer.add(below(2) ? small(9) : below(9), 1)),
        ),
      () => counters.push(code.counter(whole())),
      () => code.advance(oneOf(counters), whole()),
      () => code.set(oneOf(counters), integer.subtract(whole(), running())),
      () => code.saveInteger(...place(layout.numbers), whole()),
      () => counters.push(code.counter(code.loadInteger(...place(layout.numbers)))),
    ]
    const blocks = [
      () => code.repeat(below(2) ? 2 + below(2) : small(3), () => writeBlock(scope, depth + 1)),
      () => code.when(below(2) ? small(2) : oneOf(counters), () => writeBlock(scope, depth + 1)),
      () => callee && code.call(callee, whole(), whole(), whole()),
    ]
    for (let left = depth === 0 ? 20 + below(100) : oneOf([2, 6, 30]); left > 0; left--)
      oneOf(depth < 3 && below(8) === 0 ? blocks : statements)()
    if (depth > 0 && below(2)) return
    for (const each of [...vectors, ...variables]) if (below(3)) code.save(origin + address() * 2, 0, 1, lanes, each)
    for (const each of [...integers, ...counters])
      if (below(3)) code.saveInteger(origin + layout.numbers + address(), 0, each)
  }

  const integers = [code.scratch, ...code.parameters]
  writeBlock(
    { vectors: [code.load(origin, 0)], variables: [code.variable(1)], integers, counters: [code.counter(7)] },
    0,
  )
}
