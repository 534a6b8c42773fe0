// Generators of parameter values and points, for the kernels' specimens.
import fc from 'fast-check'
import { type Backend, cpu, Param, reference } from 'stochos'

const listOf = <Item>(item: fc.Arbitrary<Item>, length: number) =>
  fc.array(item, { minLength: length, maxLength: length })

const positive = fc.integer({ min: 50, max: 200 }).map((hundredths) => hundredths / 100)
export const real = fc.integer({ min: -100, max: 100 }).map((hundredths) => hundredths / 100)

const valuesFor = (columns: number) => {
  const oneOrEach = fc.oneof({ arbitrary: positive, weight: 1 }, { arbitrary: listOf(positive, columns), weight: 3 })
  return fc.record({
    variance: positive,
    alpha: positive,
    offset: positive,
    width: positive,
    lengthscale: oneOrEach,
    period: oneOrEach,
    slopeVariance: oneOrEach,
    /** One for each of two components, features or outputs. */
    pair: listOf(positive, 2),
    lengthscales: fc.oneof(listOf(positive, 2), listOf(listOf(positive, columns), 2)),
    location: real,
    frequencies: fc.oneof(listOf(real, 2), listOf(listOf(real, columns), 2)),
    weights: listOf(listOf(real, 2), columns),
    bias: listOf(real, 2),
    mixing: listOf(listOf(real, 3), 2),
  })
}

export type Values = ReturnType<typeof valuesFor> extends fc.Arbitrary<infer Record> ? Record : never
export type Params = Record<keyof Values, Param>

const signed = ['location', 'frequencies', 'weights', 'bias', 'mixing']

/** Each value as a trainable parameter of that name. */
export const paramsOf = (values: Values): Params =>
  Object.fromEntries(
    Object.entries(values).map(([name, value]) => [
      name,
      (signed.includes(name) ? Param.real : Param.positive)(value, { name }),
    ]),
  ) as Params

/** Quarters in ±1: so few that coordinates often coincide, and exact when shifted by any safe amount. */
const pointsFor = (columns: number) =>
  fc.array(
    listOf(
      fc.integer({ min: -4, max: 4 }).map((quarters) => quarters / 4),
      columns,
    ),
    { minLength: 1, maxLength: 5 },
  )

/** Parameter values and two sets of points, with one to three columns. */
export const situation = fc
  .integer({ min: 1, max: 3 })
  .chain((columns) => fc.record({ values: valuesFor(columns), x: pointsFor(columns), x2: pointsFor(columns) }))

/** Holds a check to many cases on the interpreter, and to a few on the default backend, which compiles each shape. */
export const onBothBackends = async <Case>(
  cases: fc.Arbitrary<Case>,
  check: (given: Case, options: { backend: Backend }) => Promise<void>,
): Promise<void> => {
  for (const [backend, numRuns, seed] of [
    [reference(), 25, 1],
    [cpu(), 2, 2],
  ] as const) {
    await fc.assert(
      fc.asyncProperty(cases, (given) => check(given, { backend })),
      { numRuns, seed },
    )
  }
}
