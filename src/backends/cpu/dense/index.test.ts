import { beforeAll, describe, expect, it } from 'vitest'
import { webAssembly } from '../../../compiler/target.js'
import { machineEpsilon } from '../../../precision.js'
import { printers } from '../evaluate.support.js'
import { webAssemblyPrinter } from '../wasm/index.js'
import { loadDenseLibrary } from './index.js'
import { scratchBytes } from './kernels/layout.js'
import { createWorkspace, largest, lowerOnly, productError, randomEntries } from './workspace.support.js'
import type { Entries, StoredMatrix, Workspace } from './workspace.support.js'

const precisions = ['float64', 'float32'] as const
const hasBlas = (await loadDenseLibrary('float64', true, webAssembly)).blas !== undefined

/** Both sides of the tiles, the leaves, the thresholds for a foreign call and, with 290, the blocks. */
const sizes = [0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 38, 64, 65, 72, 73, 128, 145, 193]
const largeSize = 290

type Shape = readonly [rows: number, depth: number, columns: number]

const layouts: Record<string, (rows: number, columns: number) => [number, number]> = {
  contiguous: (_, columns) => [columns, 1],
  transposed: (rows) => [1, rows],
  padded: (_, columns) => [columns + 3, 1],
  scattered: (rows) => [3, 3 * rows + 1],
  overlapping: () => [1, 1],
  'one row repeated': () => [0, 1],
  'one column repeated': () => [1, 0],
  constant: () => [0, 0],
}

const points = Float64Array.from({ length: 1031 }, (_, place) => Math.sin(place))

/** A Cauchy kernel on scattered points. Its eigenvalues lie between `noise` and `size + noise`. */
const kernelMatrix =
  (noise: number, lengthScale = 0.1): Entries =>
  (row, column) =>
    1 / (1 + ((points[row] - points[column]) / lengthScale) ** 2) + (row === column ? noise : 0)

const transposeOf =
  (entries: Entries): Entries =>
  (row, column) =>
    entries(column, row)

describe('loadDenseLibrary', () => {
  it('keeps to WebAssembly unless asked', async () => {
    expect((await loadDenseLibrary('float64', false, webAssembly)).blas).toBeUndefined()
  })

  it.skipIf(!hasBlas && !process.env.CI).each(precisions)('finds a system library for %s', async (precision) => {
    expect((await loadDenseLibrary(precision, true, webAssembly)).blas).toBeDefined()
  })
})

for (const [printer, blas] of [...printers.map((one) => [one, false] as const), [webAssemblyPrinter, true] as const])
  describe.skipIf(blas && !hasBlas).each(precisions)(`${blas ? 'BLAS' : printer.instructionSet} in %s`, (precision) => {
    const epsilon = machineEpsilon[precision]
    let space: Workspace
    beforeAll(async () => {
      space = await createWorkspace(printer, precision, blas)
    })

    // A sum of n products, in any order, errs by at most n·ε/2 of the sum of their magnitudes, and so does the
    // reference. Factorisation and substitution obey the same bound on their residuals, whatever the condition,
    // with two more roundings for a pivot (Higham, Accuracy and Stability of Numerical Algorithms, 8.5 and 10.3).
    const roundoff = (terms: number): number => (terms + 2) * epsilon

    const checkMatmul = async (
      shape: Shape,
      leftLayout = 'contiguous',
      rightLayout = 'contiguous',
      resultLayout = 'contiguous',
    ): Promise<void> => {
      const [rows, depth, columns] = shape
      space.reset()
      const left = space.store(rows, depth, randomEntries(12345), layouts[leftLayout](rows, depth))
      const right = space.store(depth, columns, randomEntries(67890), layouts[rightLayout](depth, columns))
      const result = space.store(rows, columns, () => NaN, layouts[resultLayout](rows, columns))
      await space.run(space.routines.matmul([{ left, right, result }]), [result])
      const error = productError(shape, left.at, right.at, result.at)
      expect(error, `${shape}: ${leftLayout} by ${rightLayout}`).toBeLessThanOrEqual(roundoff(depth))
    }

    const factorOf = async (size: number, entries: Entries): Promise<StoredMatrix> => {
      const matrix = space.store(size, size, lowerOnly(entries))
      await space.run(space.routines.cholesky([matrix]), [matrix])
      return matrix
    }

    const checkCholesky = async (size: number, entries: Entries): Promise<void> => {
      space.reset()
      const matrix = space.store(size, size, entries)
      const factor = (await factorOf(size, entries)).at
      expect(largest(size, size, (row, column) => (column > row ? Math.abs(factor(row, column)) : 0))).toBe(0)
      const error = productError([size, size, size], factor, transposeOf(factor), matrix.at)
      expect(error, `size ${size}`).toBeLessThanOrEqual(roundoff(size))
    }

    const checkSolve = async (size: number, entries: Entries, widths: readonly number[]): Promise<void> => {
      space.reset()
      const clean = (await factorOf(size, entries)).at
      const factor = space.store(size, size, lowerOnly(clean))
      for (const columns of widths)
        for (const transposed of [false, true]) {
          const right = space.store(size, columns, randomEntries(24680))
          const before = right.snapshot()
          await space.run(space.routines.solve([{ factor, right }], transposed), [right])
          const error = productError([size, size, columns], transposed ? transposeOf(clean) : clean, right.at, before)
          expect(error, `${size} by ${columns}, transposed: ${transposed}`).toBeLessThanOrEqual(roundoff(size))
        }
    }

    const checkInverse = async (size: number, entries: Entries): Promise<void> => {
      space.reset()
      const matrix = space.store(size, size, entries)
      const inverse = space.store(size, size, lowerOnly((await factorOf(size, entries)).at))
      await space.run(space.routines.invert([inverse]), [inverse])
      expect(largest(size, size, (row, column) => Math.abs(inverse.at(row, column) - inverse.at(column, row)))).toBe(0)
      // |A·Z − I| ≲ n·ε·|A|·|Z|, in which |A|·|Z| is of the order of the condition number. The residual collects
      // the errors of a factorisation and two substitutions.
      const error = productError([size, size, size], matrix.at, inverse.at, (row, column) => (row === column ? 1 : 0))
      expect(error, `size ${size}`).toBeLessThanOrEqual(3 * roundoff(size))
    }

    // Tiles, blocks and streams are the kernels' own, which a BLAS does not change.
    it.skipIf(blas)('multiplies at every edge of a tile', async () => {
      for (const rows of [0, 1, 2, 3, 4, 5, 7, 13])
        for (const columns of [0, 1, 2, 3, 4, 5, 7, 8, 9, 17, 33, 65]) {
          await checkMatmul([rows, (rows + columns) % 6, columns])
          await checkMatmul([rows, 30 + ((rows + columns) % 17), columns], 'contiguous', 'transposed')
        }
    })

    it.skipIf(blas)('multiplies at every edge of a cache block', async () => {
      for (const edge of [255, 256, 257, 513])
        for (const layout of ['contiguous', 'transposed']) {
          await checkMatmul([6, edge, 37], layout, layout)
          await checkMatmul([6, 258, edge], layout, layout)
        }
      // Both sides are packed, and too large for the cache.
      await checkMatmul([267, 256, 70], 'transposed', 'padded')
    })

    it('multiplies operands with any strides', async () => {
      // prettier-ignore
      const shapes: Shape[] = [[3, 5, 2], [21, 19, 37], [23, 39, 1], [1, 39, 23], [1, 39, 1], [67, 1, 69], [9, 1, 1]]
      // Each shape meets each layout on either side, and each pair of layouts meets a shape.
      const names = Object.keys(layouts)
      for (const [place, shape] of shapes.entries())
        for (const [turn, left] of names.entries())
          for (const shift of [0, place + 1]) await checkMatmul(shape, left, names[(turn + shift) % names.length])
    })

    it('writes a result with other strides, and nothing between its entries', async () => {
      // prettier-ignore
      const shapes: Shape[] = [[21, 19, 37], [10, 50, 10], [70, 9, 2], [1, 39, 23]]
      for (const shape of shapes)
        for (const right of ['contiguous', 'transposed'])
          for (const result of ['transposed', 'padded', 'scattered'])
            await checkMatmul(shape, 'contiguous', right, result)
    })

    it.skipIf(blas)('multiplies a thin matrix by one that outgrows the cache', async () => {
      for (const right of ['contiguous', 'transposed']) await checkMatmul([1, 270, 530], 'contiguous', right)
      await checkMatmul([7, 270, 530])
      await checkMatmul([530, 270, 9], 'transposed')
    })

    it('skips what triangles make needless, and nothing else', async () => {
      const options = [undefined, 'lower', 'upper'] as const
      const inside = (triangle: (typeof options)[number], row: number, column: number): boolean =>
        triangle === 'lower' ? column <= row : triangle === 'upper' ? column >= row : true
      const within =
        (triangle: (typeof options)[number], entries: Entries): Entries =>
        (row, column) =>
          inside(triangle, row, column) ? entries(row, column) : 0
      const all = options.flatMap((left) =>
        options.flatMap((right) => options.map((result) => ({ left, right, result }))),
      )
      // The larger size takes two blocks of the depth, and several pieces.
      const cases = [
        ...all.map((triangles) => [45, triangles] as const),
        [262, all[15]] as const,
        [262, all[22]] as const,
      ]
      for (const [size, triangles] of cases) {
        space.reset()
        const left = space.store(
          size,
          size,
          within(triangles.left, randomEntries(123)),
          layouts[size > 45 ? 'transposed' : 'contiguous'](size, size),
        )
        const right = space.store(size, size, within(triangles.right, randomEntries(456)))
        const [result, whole] = [space.store(size, size, () => NaN), space.store(size, size, () => NaN)]
        const { matmul } = space.routines
        await space.run(
          [...matmul([{ left, right, result }], triangles), ...matmul([{ left, right, result: whole }])],
          [result, whole],
        )
        const merged: Entries = (row, column) =>
          (inside(triangles.result, row, column) ? result : whole).at(row, column)
        const error = productError([size, size, size], left.at, right.at, merged)
        expect(error, JSON.stringify(triangles)).toBeLessThanOrEqual(roundoff(size))
      }
    })

    it('factorises from the lower triangle', async () => {
      for (const size of [...sizes, largeSize]) await checkCholesky(size, kernelMatrix(1))
    })

    it('solves for a long column in blocks, the last of them short', () => checkSolve(1031, kernelMatrix(1), [1]))

    it('solves from the lower triangle', async () => {
      const widths = [2, 7, 8, 9, 15, 16, 17, 33, 0]
      for (const [turn, size] of sizes.entries())
        await checkSolve(size, kernelMatrix(1), size === 17 ? widths : [1, widths[turn % 9], widths[(turn + 4) % 9]])
      await checkSolve(largeSize, kernelMatrix(1), [1, 19])
      await checkSolve(70, kernelMatrix(1), [largeSize])
    })

    it('inverts from the lower triangle', async () => {
      for (const size of sizes) await checkInverse(size, kernelMatrix(1))
    })

    it('keeps small residuals when the condition number nears 1 / (100 ε)', async () => {
      const size = 200
      const entries = kernelMatrix(100 * size * epsilon, 1)
      await checkCholesky(size, entries)
      await checkSolve(size, entries, [1, 20])
      await checkInverse(size, entries)
    })

    if (precision === 'float32')
      it('inverts a smooth kernel of sorted points without cancellation', async () => {
        const size = 200
        const entries: Entries = (row, column) => Math.exp(-(((row - column) / 40) ** 2)) + (row === column ? 1e-4 : 0)
        space.reset()
        const inverse = await factorOf(size, entries)
        const precise = await createWorkspace(printer, 'float64', blas)
        const reference = precise.store(size, size, inverse.at)
        await space.run(space.routines.invert([inverse]), [inverse])
        await precise.run(precise.routines.invert([reference]), [reference])
        // From a given factor the error grows with the factor's condition, at most √(size / noise), not with its square.
        const scale = largest(size, size, reference.at)
        const error = largest(size, size, (row, column) =>
          Math.abs(inverse.at(row, column) - reference.at(row, column)),
        )
        expect(error / scale).toBeLessThanOrEqual(epsilon * Math.sqrt(size / 1e-4))
      })

    it.each([1, 5, 38, 80])('turns a bad matrix of size %i into zeros', async (size) => {
      const [middle, last] = [size >> 1, size - 1]
      // prettier-ignore
      const places = [[0, 0], [middle, middle], [last, last], [last, 0], [middle, middle >> 1]]
      for (const [badRow, badColumn] of places)
        for (const bad of [NaN, Infinity, -Infinity, -100]) {
          space.reset()
          const { at } = await factorOf(size, (row, column) =>
            row === badRow && column === badColumn ? bad : kernelMatrix(1)(row, column),
          )
          const remainder = largest(size, size, (row, column) => Math.abs(at(row, column)))
          expect(remainder, `${bad} at ${badRow}, ${badColumn}`).toBe(0)
        }
    })

    it.each([3, 150])('fails on a last pivot of zero at size %i, and gets through the zero factor', async (size) => {
      space.reset()
      const factor = await factorOf(size, (row, column) => (row === column && row < size - 1 ? 1 : 0))
      expect(largest(size, size, (row, column) => Math.abs(factor.at(row, column)))).toBe(0)
      for (const right of [space.store(size, 1, () => 1), space.store(size, 9, () => 1)])
        for (const transposed of [false, true])
          await space.run(space.routines.solve([{ factor, right }], transposed), [right])
      await space.run(space.routines.invert([factor]), [factor])
    })

    it.each([38, 150])('keeps the problems of a batch of size %i apart, run after run', async (size) => {
      const fill = (noises: readonly number[]): StoredMatrix[] => {
        space.reset()
        return noises.map((noise) => space.store(size, size, kernelMatrix(noise)))
      }
      const call = [...space.routines.cholesky(fill([0, 0, 0]))]
      // prettier-ignore
      for (const noises of [[3, -0.9, 8], [-0.9, 15, 3]]) {
        const matrices = fill(noises)
        await space.run(call, matrices)
        expect(matrices.map(({ at }) => at(0, 0))).toEqual(noises.map((noise) => (noise < 0 ? 0 : Math.sqrt(1 + noise))))
      }
    })

    it.each([5, 80])(
      'gives each problem of size %i in a large batch what it gives that problem alone',
      async (size) => {
        const resultsOf = async (batches: readonly (readonly number[])[]): Promise<number[][]> => {
          const results: number[][] = []
          for (const noises of batches) {
            space.reset()
            const problems = noises.map((noise) => ({
              factor: space.store(size, size, kernelMatrix(noise)),
              right: space.store(size, 3, randomEntries(noise)),
              result: space.store(size, 3, () => NaN),
            }))
            const { cholesky, solve, invert, matmul } = space.routines
            const factors = problems.map(({ factor }) => factor)
            const products = problems.map(({ factor, ...others }) => ({ left: factor, ...others }))
            const jobs = [...cholesky(factors), ...solve(problems, true), ...invert(factors), ...matmul(products)]
            await space.run(jobs, problems.flatMap(Object.values))
            results.push(...problems.map(({ result }) => Array.from({ length: size }, (_, row) => result.at(row, 2))))
          }
          return results
        }
        const noises = [9, 10, 11, 12, 13]
        const [together, apart] = [await resultsOf([noises]), await resultsOf(noises.map((noise) => [noise]))]
        const error = largest(noises.length, size, (row, column) =>
          Math.abs(together[row][column] - apart[row][column]),
        )
        expect(error).toBeLessThanOrEqual(
          roundoff(size) * largest(noises.length, size, (row, column) => apart[row][column]),
        )
      },
    )

    it('works across and beyond address 2³¹', async () => {
      const ordinary = space
      try {
        for (const start of [2 ** 31 - scratchBytes - 4096, 3 * 2 ** 30]) {
          space = await createWorkspace(printer, precision, blas, start)
          await checkMatmul([41, 43, 45], 'transposed')
          await checkCholesky(80, kernelMatrix(1))
          await checkSolve(70, kernelMatrix(1), [1, 9])
          await checkInverse(80, kernelMatrix(1))
        }
      } finally {
        space = ordinary
      }
    })
  })
