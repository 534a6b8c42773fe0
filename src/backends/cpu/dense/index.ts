import { cut, pieceCount } from '../../../compiler/pieces.js'
import type { Matrix } from '../../../compiler/matrix.js'
import type { Triangles } from '../../../compiler/plan.js'
import type { Target } from '../../../compiler/target.js'
import type { Precision } from '../../../precision.js'
import { type Job, type Piece, serial } from '../jobs.js'
import { factorize, invert } from './factorize.js'
import { type Kernel, Kernels, type Operand } from './kernels/kernel.js'
import { leafRows } from './kernels/layout.js'
import { finishFactor } from './kernels/triangles.js'
import { type Machine, machineOf, machineWithin } from './machine.js'
import { byPanels } from './panels.js'
import { productOf } from './product.js'
import type { DenseLibrary, DenseRoutines } from './routines.js'
import { solve } from './solve.js'
import { loadSystemBlas } from './system-blas.js'

/** A routine with its options. */
type Task =
  | { readonly kind: 'matmul'; readonly triangles: Triangles | undefined }
  | { readonly kind: 'solve'; readonly transposed: boolean }
  | { readonly kind: 'cholesky' | 'invert'; readonly lowerOnly: boolean }

/** The jobs of one problem, whose result is its last matrix. */
function* jobsOf(machine: Machine, task: Task, [first, second, third]: readonly Operand[]): Generator<Job, void> {
  switch (task.kind) {
    case 'matmul':
      return yield byPanels(machine, productOf({ left: first, right: second, result: third }, 'set', task.triangles))
    case 'solve':
      return yield* solve(machine, first, second, task.transposed)
    case 'invert':
      return yield* invert(machine, first, task.lowerOnly)
    case 'cholesky': {
      yield* factorize(machine, first)
      const setting = { stride: first.rowStride, lowerOnly: task.lowerOnly }
      yield [machine.piece((worker) => worker.call(finishFactor, setting, [first.rows], [first]))]
    }
  }
}

/** Up to this many multiplications in each problem of a batch, a BLAS gains less than planning each one's calls costs. */
const smallProblem = leafRows ** 3

/** Makes the routines on any machine with these kernels. */
const routinesWith = (kernels: Kernels): ((machine: Machine) => DenseRoutines) => {
  /** One problem of a batch is planned once, as a function of where its matrices lie. */
  const member: Kernel<{ task: Task; shapes: readonly Matrix[] }> = (code, { task, shapes }, _, pointers) => {
    const matrices = shapes.map((shape, place) => ({ ...shape, origin: pointers[place] }))
    Array.from(jobsOf(machineWithin(kernels, code), task, matrices))
  }

  /** A few problems are divided one after another. Of many, each piece takes some whole. */
  function* batch(machine: Machine, task: Task, problems: readonly (readonly Matrix[])[]): Generator<Job, void> {
    if (problems.length < (machine.leastWork === Infinity ? 2 : 4)) {
      for (const matrices of problems) yield* jobsOf(machine, task, matrices)
      return
    }
    const shapes = problems[0].map((matrix) => ({ ...matrix, address: 0 }))
    const work = shapes[0].rows * shapes[0].columns * shapes[shapes.length - 1].columns
    const pieceOf = (matrices: readonly Matrix[]): Piece =>
      machine.hasBlas && work > (task.kind === 'matmul' ? 0 : smallProblem)
        ? serial([...jobsOf({ ...machine, leastWork: Infinity }, task, matrices)])
        : machine.piece((worker) => worker.call(member, { task, shapes }, [], matrices))
    const count = pieceCount(problems.length * work, machine.leastWork, Math.min(8, problems.length))
    yield cut(problems.length, count).map((span) => problems.slice(...span).flatMap(pieceOf))
  }

  return (machine) => ({
    matmul: (problems, triangles) =>
      batch(
        machine,
        { kind: 'matmul', triangles },
        problems.map(({ left, right, result }) => [left, right, result]),
      ),
    cholesky: (matrices, lowerOnly = false) =>
      batch(
        machine,
        { kind: 'cholesky', lowerOnly },
        matrices.map((matrix) => [matrix]),
      ),
    solve: (problems, transposed) =>
      batch(
        machine,
        { kind: 'solve', transposed },
        problems.map(({ factor, right }) => [factor, right]),
      ),
    invert: (factors, lowerOnly = false) =>
      batch(
        machine,
        { kind: 'invert', lowerOnly },
        factors.map((factor) => [factor]),
      ),
  })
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
  const routinesOn = routinesWith(kernels)
  return {
    ...routinesOn(machine),
    alone: routinesOn({ ...machine, leastWork: Infinity }),
    blas,
    kernels,
    smallProduct: 2 ** 15 * (blas ? 1 : kernels.lanes),
  }
}
