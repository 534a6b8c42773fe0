// The floating-point operations that a step needs by its maths, whatever the compiler makes of it. They count the
// multiply-adds of products, solves, factorisations and distances, as two each, and only half of a triangle.
// Exponentials, tanh, sums over rows and the optimiser count as nothing, so a share of the peak is a lower bound.

/** A gradient takes two products for each of the value's. */
const withGradient = (multiplyAdds: number): number => 2 * 3 * multiplyAdds

/** The multiply-adds of dense layers of these widths, for one row. */
const dense = (...widths: number[]): number =>
  widths.slice(1).reduce((total, width, layer) => total + width * widths[layer], 0)

/** n³/3 for the factor and 2n³/3 for the inverse; half of the distances, and of their gradient. */
export const exactGp = (rows: number, columns: number): number => rows ** 3 + 2 * rows ** 2 * columns

/** The distances, the factor of Kzz, the solve for Kzx, and the product with the variational factor. */
export const sparseGp = (inducing: number, batch: number, columns: number): number =>
  withGradient(columns * inducing * (inducing / 2 + batch) + inducing ** 3 / 6 + inducing ** 2 * batch)

/** For each layer: every prior function's network, and for each output a mean and a product with a triangular factor. */
export const dvip = (outputs: readonly number[], functions: number, batch: number, columns: number): number =>
  withGradient(
    outputs.reduce(
      (total, count) => total + batch * functions * (dense(columns, 10, 10, 1) + count * (1 + functions / 2)),
      0,
    ),
  )

/** For each task: the four networks, two attention blocks, and the covariance with its factor. */
export const dknp = (tasks: number, context: number, points: number, width: number, rank: number): number => {
  const networks =
    points * (dense(1, width, width) + dense(width, width, width, 1) + dense(width, width, width, rank + 1)) +
    context * dense(2, width, width, width, width)
  const attention = 2 * (points + context) * width ** 2 + 2 * points * context * width
  return withGradient(tasks * (networks + 2 * attention + (points ** 2 * rank) / 2 + points ** 3 / 6))
}
