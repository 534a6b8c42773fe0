import { Kernel, Tensor } from 'stochos'
import { type Case, withInputs } from '../search/case.js'
import type { Law } from '../search/law.js'
import { allFinite, difference, joined, largest, range, shown, type Table } from '../search/numbers.js'
import { type BehaviourOf, type Build, type Environment, probeOf } from '../search/probe.js'

/** The points of each case, with the first repeated to fill them, so that one program serves each width. */
const rows = 4

/** Powers of 4 from 2⁻⁴⁶ to 2²⁰, the likeliest first. The right step depends on the kernel's lengthscales, which are unknown. */
const steps = range(34)
  .map((place) => place - 23)
  .sort((first, second) => Math.abs(first + 11) - Math.abs(second + 11))
  .map((power) => 4 ** power)

/** A difference of slopes errs by about step/lengthscale + ε·lengthscale/step, so some step comes well within this. */
const leastTolerance = 1e-5

/** Far from the origin, a step cannot be finer than the last digit of x. This allows for lengthscales down to 0.001 there. */
const toleranceAt = (x: Table): number => leastTolerance + 2 ** 14 * Number.EPSILON * largest(joined(x))

/** ∂²k/∂x∂x′ along one direction for all pairs, above the same by a central difference of ∂k/∂x. */
const bothWays =
  (outputs: number): Build<BehaviourOf<Kernel>> =>
  ({ part, inputs: { x, step } }) => {
    const direction = Tensor.constant(range(x.shape[1]).map((column) => (-1) ** column * (1 + (column % 4) / 4)))
    const along = (f: (point: Tensor) => Tensor, at: Tensor): Tensor => Tensor.dot(Tensor.grad(f)(at), direction)
    const slope: typeof part = (first, second, pair) => along((point) => part(point, second, pair), first)
    const mixed: typeof part = (first, second, pair) => along((point) => slope(first, point, pair), second)
    const slopesTo = (sign: number): Tensor =>
      Kernel.matrix(slope, { x }, { x: Tensor.add(x, Tensor.mul(sign, step, direction)) }, outputs)
    const central = Tensor.div(Tensor.sub(slopesTo(1), slopesTo(-1)), Tensor.mul(2, step))
    return Tensor.concat([Kernel.matrix(mixed, { x }, { x }, outputs), central])
  }

/** `Tensor.grad` gives the covariance of the slopes, also where points coincide. The environment must be in float64. */
export const secondDerivatives = (kernel: Kernel<number>, cases: readonly Case[], environment: Environment): Law => {
  const probe = probeOf(kernel, bothWays(kernel.outputs), environment)
  return {
    name: 'second derivatives',
    remedy:
      'Take distances with Kernel.distance or Tensor.safeSqrt: abs, maximum and where lose the curvature at 0. If the kernel has a kink there, do not declare it differentiable',
    cases,
    test: async (one) => {
      const x = range(rows).map((row) => one.inputs.x[row] ?? one.inputs.x[0])
      const tolerance = toleranceAt(x)
      if (tolerance > 0.1) return 'passed over'
      const mismatches: string[] = []
      for (const step of steps) {
        const { values } = await probe(withInputs(one, { x, step: [[step]] }))
        const [claimed, central] = [values.subarray(0, values.length / 2), values.subarray(values.length / 2)]
        // A step that is lost in rounding, or that leaves the kernel's range, gives 0 whatever the derivative is.
        if (!allFinite(central) || (largest(central) === 0 && largest(claimed) === 0)) continue
        const errors = difference(claimed, central).map(Math.abs)
        if (largest(errors) <= tolerance * largest(central)) return 'held'
        const worst = errors.findIndex((error) => !(error < largest(errors)))
        mismatches.push(`${shown(claimed[worst])}, where a step of ${shown(step)} gives ${shown(central[worst])}`)
      }
      return mismatches.length === 0 ? 'held' : { problem: `By Tensor.grad, ∂²k/∂x∂x′ is ${mismatches[0]}` }
    },
  }
}
