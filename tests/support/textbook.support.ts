// Gaussian-process regression in plain JavaScript, by Gauss–Jordan elimination. It shares no code with the library.

export type Covariance<Point> = (first: Point, second: Point) => number

export interface Regression<Point> {
  readonly kernel: Covariance<Point>
  readonly x: readonly Point[]
  readonly y: readonly number[]
  /** One variance, or one for each row. */
  readonly noise: number | readonly number[]
}

export const total = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0)

export const average = (values: readonly number[]): number => total(values) / values.length

/** The population covariance. */
export const covarianceOf = (first: readonly number[], second: readonly number[]): number => {
  const [firstMean, secondMean] = [first, second].map(average)
  return average(first.map((value, place) => (value - firstMean) * (second[place] - secondMean)))
}

export const standardScores = (values: readonly number[]): { centre: number; spread: number; scores: number[] } => {
  const [centre, spread] = [average(values), Math.sqrt(covarianceOf(values, values))]
  return { centre, spread, scores: values.map((value) => (value - centre) / spread) }
}

export const evenlySpaced = (count: number, from: number, to: number): number[] =>
  Array.from({ length: count }, (_, place) => from + ((to - from) * place) / Math.max(1, count - 1))

export const diagonalOf = (matrix: readonly number[][]): number[] => matrix.map((row, place) => row[place])

export const rbf =
  (lengthscale: number, variance: number): Covariance<number> =>
  (first, second) =>
    variance * Math.exp(-0.5 * ((first - second) / lengthscale) ** 2)

export const matrixOf = <Point>(
  kernel: Covariance<Point>,
  rows: readonly Point[],
  columns: readonly Point[] = rows,
): number[][] => rows.map((first) => columns.map((second) => kernel(first, second)))

export const normalLogDensity = (value: number, mean: number, variance: number): number =>
  -0.5 * (Math.log(2 * Math.PI * variance) + (value - mean) ** 2 / variance)

/** aᵀK⁻¹b and log det K, for K with its noise. A positive definite matrix needs no pivoting. */
const eliminate = <Point>({ kernel, x, noise }: Regression<Point>) => {
  const rows = matrixOf(kernel, x).map((row, place) => [
    ...row.with(place, row[place] + (typeof noise === 'number' ? noise : noise[place])),
    ...x.map((_, column) => Number(column === place)),
  ])
  const pivots = x.map((_, place) => {
    const pivot = rows[place][place]
    const unit = rows[place].map((value) => value / pivot)
    rows.forEach((row, other) => {
      rows[other] = other === place ? unit : row.map((value, column) => value - row[place] * unit[column])
    })
    return pivot
  })
  const form = (left: readonly number[], right: readonly number[]): number =>
    total(rows.map((row, place) => left[place] * total(right.map((value, column) => row[x.length + column] * value))))
  return { form, logDeterminant: total(pivots.map(Math.log)) }
}

export const logEvidence = <Point>(problem: Regression<Point>): number => {
  const { form, logDeterminant } = eliminate(problem)
  return -0.5 * (form(problem.y, problem.y) + logDeterminant + problem.y.length * Math.log(2 * Math.PI))
}

/** The latent function at new points. The covariance is a function, since some tests ask at thousands of points. */
export const posterior = <Point>(
  problem: Regression<Point>,
  points: readonly Point[],
): { mean: number[]; variance: number[]; covariance: () => number[][] } => {
  const { kernel, x, y } = problem
  const { form } = eliminate(problem)
  const cross = (point: Point): number[] => x.map((known) => kernel(known, point))
  const between: Covariance<Point> = (first, second) => kernel(first, second) - form(cross(first), cross(second))
  return {
    mean: points.map((point) => form(cross(point), y)),
    variance: points.map((point) => between(point, point)),
    covariance: () => matrixOf(between, points),
  }
}

/** Refits without each row in turn. */
export const leaveOneOut = <Point>({ kernel, x, y, noise }: Regression<Point> & { noise: number }): number =>
  total(
    x.map((point, row) => {
      const { mean, variance } = posterior({ kernel, x: x.toSpliced(row, 1), y: y.toSpliced(row, 1), noise }, [point])
      return normalLogDensity(y[row], mean[0], variance[0] + noise)
    }),
  )

/** Central differences, by each named number. */
export const finiteDifferences = <Name extends string>(
  value: (at: Record<Name, number>) => number,
  at: Record<Name, number>,
): Record<Name, number> => {
  const step = 1e-5
  const slope = (name: Name): number =>
    (value({ ...at, [name]: at[name] + step }) - value({ ...at, [name]: at[name] - step })) / (2 * step)
  return Object.fromEntries(Object.keys(at).map((name) => [name, slope(name as Name)])) as Record<Name, number>
}
