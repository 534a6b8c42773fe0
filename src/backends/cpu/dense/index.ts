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
  function* batch<Problem>(
    problems: readonly Problem[],
    work: (problem: Problem) => number,
    plan: (problem: Problem) => Iterable<Job>,
  ): Generator<Job> {
    if (problems.length < 4) {
      for (const problem of problems) yield* plan(problem)
      return
    }
    const count = pieceCount(problems.length * work(problems[0]), machine.leastWork, Math.min(8, problems.length))
    yield cut(problems.length, count).map((range) => serial(problems.slice(...range).flatMap((one) => [...plan(one)])))
  }
  const cubic = ({ rows }: Matrix): number => rows ** 3

  return {
    blas,
    kernels: { functions: [] },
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
      batch(matrices, cubic, function* (matrix) {
        yield* factorize(machine, view(matrix))
        yield finish(view(matrix), lowerOnly)
      }),
    solve: (problems, transposed) =>
      batch(
        problems,
        ({ right }) => right.rows ** 2 * right.columns,
        ({ factor, right }) => solve(machine, view(factor), view(right), transposed),
      ),
    invert: (factors, lowerOnly) =>
      batch(factors, cubic, function* (factor) {
        yield* invert(machine, view(factor))
        if (!lowerOnly) yield mirror(view(factor))
      }),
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
