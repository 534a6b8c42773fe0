// The correlations that a DKNP has learned, against those of the curves that it was trained on.
import { gram, Kernel, type Model, Models, run } from 'stochos'
import { savePlot } from 'stochos/files'
import { plotGrid, plotKernel } from 'stochos/plot'

type Kind = Parameters<typeof Models.curves>[0]['kind']

const midpoints = (lower: number, upper: number, count: number): number[] =>
  Array.from({ length: count }, (_, place) => lower + ((place + 0.5) * (upper - lower)) / count)

const grid = midpoints(-2, 2, 100)

/** Kernels whose mean is the curves' covariance, up to its scale: the midpoint rule over the uniform hyperparameters. */
const kernelsOf = (kind: Kind): Kernel[] => {
  if (kind === 'rbf' || kind === 'matern')
    return midpoints(0.1, 0.6, 40).map((lengthscale) =>
      (kind === 'rbf' ? Kernel.rbf : Kernel.matern52)({ lengthscale }),
    )
  if (kind !== 'periodic') return [(Models.curves({ kind }).args.process as Model).args.kernel as Kernel]
  return midpoints(0.6, 1, 5).flatMap((lengthscale) =>
    midpoints(0.8, 1, 30).map((period) => Kernel.periodic({ lengthscale, period })),
  )
}

const correlationsOf = async (kernels: readonly Kernel[]): Promise<number[][]> => {
  const total = grid.map(() => grid.map(() => 0))
  for (const kernel of kernels)
    (await run(gram(kernel, grid))).forEach((line, row) =>
      line.forEach((value, column) => (total[row][column] += value)),
    )
  return total.map((line, row) =>
    line.map((value, column) => value / Math.sqrt(total[row][row] * total[column][column])),
  )
}

/** Draws both matrices into a file, and gives their mean absolute difference. */
export const compareCorrelations = async (learned: Kernel, kind: Kind, file: string): Promise<number> => {
  const [truth, found] = [await correlationsOf(kernelsOf(kind)), await correlationsOf([learned])]
  const plots = Object.entries({ true: truth, learned: found }).map(([name, matrix]) =>
    plotKernel(matrix, { title: `${kind}: ${name}`, correlation: true, width: 310, height: 200 }),
  )
  await run(savePlot(plotGrid(plots), file))
  const expected = truth.flat()
  return found.flat().reduce((total, value, place) => total + Math.abs(value - expected[place]), 0) / expected.length
}
