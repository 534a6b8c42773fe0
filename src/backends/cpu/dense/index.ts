import type { Matrix } from '../../../compiler/matrix.js'
import type { Target } from '../../../compiler/target.js'
import type { Precision } from '../../../precision.js'
import { cut, type Job, pieceCount, serial } from '../jobs.js'
import { factorize, invert } from './factorize.js'
import { Kernels } from './kernels/kernel.js'
import { finishFactor } from './kernels/triangles.js'
import { type Machine, machineOf } from './machine.js'
import { byPanels } from './panels.js'
import { productOf } from './product.js'
import type { DenseLibrary, DenseRoutines } from './routines.js'
import { solve } from './solve.js'
import { loadSystemBlas } from './system-blas.js'

const routinesOn = (machine: Machine): DenseRoutines => {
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
    matmul: (problems, triangles) =>
      batch(
        problems,
        ({ left, result }) => left.rows * left.columns * result.columns,
        (problem) => [byPanels(machine, productOf(problem, 'set', triangles))],
      ),
    cholesky: (matrices, lowerOnly = false) =>
      batch(matrices, cubic, function* (matrix) {
        yield* factorize(machine, matrix)
        const setting = { stride: matrix.rowStride, lowerOnly }
        yield [machine.piece((worker) => worker.call(finishFactor, setting, [matrix.rows], [matrix]))]
      }),
    solve: (problems, transposed) =>
      batch(
        problems,
        ({ right }) => right.rows ** 2 * right.columns,
        ({ factor, right }) => solve(machine, factor, right, transposed),
      ),
    invert: (factors, lowerOnly = false) => batch(factors, cubic, (factor) => invert(machine, factor, lowerOnly)),
  }
}

/**
 * The dense linear algebra of one program. With `wantsBlas` its products go to the system's OpenBLAS or Accelerate where
 * one of them and the optional package koffi load, and to its own kernels otherwise.
 */
export const loadDenseLibrary = async (
  precision: Precision,
  wantsBlas: boolean,
  target: Target,
): Promise<DenseLibrary> => {
  const blas = wantsBlas ? await loadSystemBlas(precision) : undefined
  const kernels = new Kernels(target, precision)
  const machine = machineOf(kernels, blas)
  return {
    ...routinesOn(machine),
    alone: routinesOn({ ...machine, leastWork: Infinity }),
    blas,
    kernels,
    smallProduct: 2 ** 15 * (blas ? 1 : kernels.lanes),
  }
}
