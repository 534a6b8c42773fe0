import { Kernel, type Operand, Tensor } from 'stochos'
import { type Case, withInputs } from '../search/case.js'
import { agree, firstViolation, type Law } from '../search/law.js'
import { difference, largest, range } from '../search/numbers.js'
import { type BehaviourOf, type Build, type Environment, type Probe, probeOf } from '../search/probe.js'
import { measure } from '../search/rounding.js'
import { isSemiDefinite } from './definiteness.js'
import { finiteness, gradients } from './numerics.js'

const { add, at, concat, matmul, stack, transpose } = Tensor

/** The times of each case, with the first repeated to fill them, so that one program serves all. */
const rows = 4

/** A form that is a series is tested with the more harmonics, where the fewer come within `converged` of those. */
const [fewer, more] = [16, 32]
const converged = 1e-7

type Behaviour = BehaviourOf<Kernel>
type Block = ReturnType<NonNullable<Behaviour['stateSpace']>>[number]

const dense = (matrix: readonly (readonly Operand[])[]): Tensor => stack(matrix.map((row) => stack(row)))

/** [entries, copies] */
const loadingAt = (block: Block, time: Tensor): Tensor => {
  const weights = block.loading(time).map((weight) => add(0, weight))
  const copies = Math.max(...weights.map(({ shape }) => shape[0] ?? 1))
  return stack(weights.map((weight) => Tensor.broadcast(weight, [copies])))
}

/** The covariances of the states at ascending times, for j ≤ i, as a filter meets them: one step after another. */
const chainOf = (block: Block, times: readonly Tensor[]): Tensor[][] =>
  times.slice(1).reduce(
    (chain, time, last) => {
      const transition = dense(block.transition(times[last], time))
      const earlier = chain[last].map((covariance) => matmul(transition, covariance))
      const own = add(matmul(earlier[last], transpose(transition)), dense(block.noise(times[last], time)))
      return [...chain, [...earlier, own]]
    },
    [[dense(block.covariance(times[0]))]],
  )

const formIn = (part: Behaviour, x: Tensor, harmonics: number): { times: Tensor[]; blocks: readonly Block[] } => {
  const times = range(rows).map((row) => at(at(x, row), 0))
  return { times, blocks: part.stateSpace?.({ epoch: times[1], harmonics }) ?? [] }
}

const matrixOfForm = (part: Behaviour, x: Tensor, harmonics: number): Tensor => {
  const { times, blocks } = formIn(part, x, harmonics)
  const implied = blocks.map((block) => {
    const [chain, loadings] = [chainOf(block, times), times.map((time) => loadingAt(block, time))]
    const between = (i: number, j: number): Tensor =>
      j > i ? between(j, i) : Tensor.sum(Tensor.mul(loadings[i], matmul(chain[i][j], loadings[j])))
    return dense(range(rows).map((i) => range(rows).map((j) => between(i, j))))
  })
  return implied.reduce((sum, one) => add(sum, one), Tensor.zeros([rows, rows]))
}

/** The kernel's matrix, above those that its form gives with more harmonics and with fewer. */
const allMatrices: Build<Behaviour> = ({ part, inputs: { x } }) =>
  concat([Kernel.matrix(part, { x }, { x }), matrixOfForm(part, x, more), matrixOfForm(part, x, fewer)])

const ofForm: Build<Behaviour> = ({ part, inputs: { x } }) => matrixOfForm(part, x, fewer)

const blockDiagonal = (blocks: readonly Tensor[]): Tensor =>
  concat(
    blocks.map((block, row) =>
      concat(
        blocks.map((other, column) => (row === column ? block : Tensor.zeros([block.shape[0], other.shape[0]]))),
        1,
      ),
    ),
  )

/** The joint covariance of all the states at the first and the last time, which is valid only if the noise between them is. */
const ofStates: Build<Behaviour> = ({ part, inputs: { x } }) => {
  const { times, blocks } = formIn(part, x, fewer)
  const joint = blocks.map((block) => {
    const [[first], [cross, last]] = chainOf(block, [times[0], times[rows - 1]])
    return concat([concat([first, transpose(cross)], 1), concat([cross, last], 1)])
  })
  return blockDiagonal([Tensor.zeros([1, 1]), ...joint])
}

/**
 * The form, stepped through some times, has the kernel's covariance, and sound gradients by the parameters, which a fit takes
 * from the form alone. The cases must have one column, and the environment float64.
 */
export const stateSpaceForm = (kernel: Kernel<number>, cases: readonly Case[], environment: Environment): Law => {
  const [matrices, states] = [allMatrices, ofStates].map((build) => probeOf(kernel, build, environment))
  const ascending = (one: Case): Case => {
    const x = range(rows).map((row) => one.inputs.x[row] ?? one.inputs.x[0])
    return withInputs(one, { x: x.toSorted(([first], [second]) => first - second) })
  }
  const matrix = (which: number) => async (one: Case) =>
    (await matrices(ascending(one))).values.subarray(which * rows ** 2, (which + 1) * rows ** 2)
  const withGradient = probeOf(kernel, ofForm, environment, { gradient: true })
  const byParameters: Probe = async (one) => {
    const reading = await withGradient(ascending(one))
    return { ...reading, gradient: { ...reading.gradient, inputs: {} } }
  }
  const numerics = [finiteness, gradients].map((law) => law(byParameters, cases))
  return {
    name: 'state-space form',
    remedy:
      'For s ≤ t, make loading(t)ᵀ·transition(s, t)·covariance(s)·loading(s) the kernel, with transitions that compose and a noise that carries one covariance to the next. For a gradient, look in the form for a Tensor.stopGradient, or a root or a division at a step of 0',
    cases,
    test: async (one) => {
      const [exact, long, short] = [await measure(matrix(0), one), await measure(matrix(1), one), await matrix(2)(one)]
      if (largest(difference(long.values, short)) > converged * largest(short)) return 'passed over'
      return firstViolation([
        () => agree("The form's covariance differs from the kernel", [exact, long], 'float64'),
        async () => isSemiDefinite(await measure(async (at) => (await states(ascending(at))).values, one), 'float64'),
        ...numerics.map((law) => () => law.test(one)),
      ])
    },
  }
}
