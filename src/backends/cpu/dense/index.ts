import { bytesPerNumber, type Precision } from '../../../precision.js'
import { cut, type Job, serial, pieceCount } from '../jobs.js'
import { blasMultiply } from './blas.js'
import { kernelCall } from './kernels/module.js'
import { byPanels, type Machine } from './panels.js'
import { kernelMultiply } from './product.js'
import { factorize, invert, solve } from './recursion.js'
import type { DenseLibrary, Matrix } from './routines.js'
import { loadSystemBlas, type SystemBlas } from './system-blas.js'
import { type View, viewOf } from './view.js'

const libraryOn = (bytes: number, blas: SystemBlas | undefined): DenseLibrary => {
  const machine: Machine = blas
    ? { multiply: blasMultiply(bytes, kernelMultiply(bytes)), leastWork: blas.withoutOwnThreads ? 150_000 : Infinity }
    : { multiply: kernelMultiply(bytes), leastWork: 60_000 }
  const view = (matrix: Matrix): View => viewOf(matrix, bytes)
  const finish = ({ rows, address, rowBytes }: View, lowerOnly?: boolean): Job => [
    [kernelCall('finishFactor', rows, address, rowBytes, lowerOnly ? 1 : 0)],
  ]
  const mirror = ({ rows, address, rowBytes }: View): Job => [[kernelCall('mirror', rows, address, rowBytes)]]

  /** A few problems are divided one after another. Of many, each piece takes some whole. */
  const batch = <Problem>(
    problems: readonly Problem[],
    work: (problem: Problem) => number,
    plan: (problem: Problem) => Job[],
  ): Job[] => {
    if (problems.length < 4) return problems.flatMap(plan)
    const count = pieceCount(problems.length * work(problems[0]), machine.leastWork, Math.min(8, problems.length))
    return [cut(problems.length, count).map((range) => serial(problems.slice(...range).flatMap(plan)))]
  }
  const cubic = ({ rows }: Matrix): number => rows ** 3

  return {
    blas,
    smallProduct: blas ? 2 ** 15 : 2 ** 16,
    matmul: (problems, triangles) =>
      batch(
        problems,
        ({ left, result }) => left.rows * left.columns * result.columns,
        ({ left, right, result }) => [
          byPanels(
            machine,
            {
              left: view(left),
              right: view(right),
              result: view(result),
              sign: 1,
              accumulate: false,
              lowerOnly: false,
            },
            triangles,
          ),
        ],
      ),
    cholesky: (matrices, lowerOnly) =>
      batch(matrices, cubic, (matrix) => [...factorize(machine, view(matrix)), finish(view(matrix), lowerOnly)]),
    solve: (problems, transposed) =>
      batch(
        problems,
        ({ right }) => right.rows ** 2 * right.columns,
        ({ factor, right }) => [solve(machine, view(factor), view(right), transposed)],
      ),
    invert: (factors, lowerOnly) =>
      batch(factors, cubic, (factor) => [
        ...invert(machine, view(factor)),
        ...(lowerOnly ? [] : [mirror(view(factor))]),
      ]),
  }
}

const libraries: Partial<Record<`${Precision} ${boolean}`, Promise<DenseLibrary>>> = {}

const load = async (precision: Precision, wantBlas: boolean): Promise<DenseLibrary> =>
  libraryOn(bytesPerNumber[precision], wantBlas ? await loadSystemBlas(precision) : undefined)

/**
 * The dense linear algebra for one precision. With `blas` its products go to the system's OpenBLAS or Accelerate where
 * one of them and the optional package koffi load, and to WebAssembly otherwise.
 */
export const loadDenseLibrary = (precision: Precision, blas: boolean): Promise<DenseLibrary> =>
  (libraries[`${precision} ${blas}`] ??= load(precision, blas))
