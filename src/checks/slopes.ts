// Automatic differentiation gives a number for any kernel, also where its functions have no slopes. So a kernel that
// is not declared differentiable is held to its own differences first.
import type { Component } from '../../dsl/component/component.js'
import { validate } from '../../dsl/component/tree.js'
import { failure } from '../../dsl/errors.js'
import { labelColumnsOf, roughKernelsOf } from '../../dsl/kernel/columns.js'
import type { Kernel, PairFunction } from '../../dsl/kernel/kernel.js'
import { kernelForSlopes } from '../../dsl/process/members.js'
import type { Process } from '../../dsl/process/process.js'
import * as T from '../../dsl/tensor/index.js'
import type { Tensor } from '../../dsl/tensor/node.js'
import { epsilonInput } from '../../dsl/tensor/factorize.js'
import { toNested } from '../../dsl/tensor/number-array.js'
import { range } from '../../dsl/tensor/shape.js'
import { interpret } from '../backends/reference/interpret.js'
import { type PointSet, rowCount } from '../data/dataset.js'
import { noScaling, standardized } from '../data/scaling.js'
import { takeRows } from '../data/table.js'
import { drawsFor } from '../draws.js'
import { bindConstants } from '../model/constants.js'
import type { ModelState } from '../model/state.js'

/** Steps from 2⁻⁴⁰ to 2⁴⁰, each four times the last. */
const steps = range(41).map((place) => 4 ** (place - 20))

/** Below this share of the variance, that of a difference is mostly rounding. */
const leastShare = 1e-9

/**
 * Var(f(x + h) − f(x))/h² must tend to ∂²k/∂x∂x′. It is read at the shortest step that rounding allows. If it falls
 * faster than h², the slope there is 0.
 */
const hasSlope = (kernel: PairFunction, x: Tensor, column: number): boolean => {
  const along = T.equal(T.iota(x.shape[0]), column)
  const slopeOf = (f: (point: Tensor) => Tensor): Tensor => T.at(T.grad(f)(x), column)
  const ends = T.add(x, T.mul(T.expandDims(T.constant(steps), 1), along))
  const roots = [
    slopeOf((first) => slopeOf((second) => kernel(first, second))),
    T.sub(T.at(ends, column, 1), T.at(x, column)),
    T.vmap((end) => T.add(kernel(x, x), kernel(end, end)))(ends),
    T.vmap((end) => T.mul(2, kernel(x, end)))(ends),
  ]
  const feeds = new Map([[epsilonInput, Float64Array.of(Number.EPSILON)]])
  const [[exact], lengths, apart, together] = interpret(roots, feeds)
  const variances = apart.map((value, place) => value - together[place])
  const first = variances.findIndex((variance, place) => variance > leastShare * apart[place])
  if (first < 0) return true
  return (
    Math.abs(variances[first] / lengths[first] ** 2 - exact) < 0.1 * exact ||
    variances[first + 1] > 64 * variances[first]
  )
}

/** What a part does with its parameters as constants. A check needs no particular draw of the weights left out. */
export const atItsValues = <Behaviour>(part: Component<string, Behaviour>): Behaviour => {
  const draws = drawsFor(0, 'slopes')
  return bindConstants(part, validate(part, part.role), () => draws)
}

/** What has been shown smooth for a model, so that a prediction does not show it again. */
const known = new WeakMap<ModelState, Set<string>>()

interface SlopeRequest {
  readonly tag: 'OptionError' | 'DataError'
  readonly place: string
  /** The kernel of one component, and a name that no other has. Default: the whole. */
  readonly part?: { readonly name: string; readonly kernel: Kernel<number> }
}

/** Refuses slopes along these columns where the model's functions have none. A kink at one of three points is let pass. */
export const requireSlopes = (
  state: ModelState,
  points: PointSet,
  columns: readonly number[],
  { tag, place, part }: SlopeRequest,
): void => {
  const [rows, width] = [rowCount(points), points.x.shape[1]]
  const shown = known.get(state) ?? new Set()
  known.set(state, shown)
  for (const column of rows > 0 ? columns.filter((one) => !shown.has(`${one} ${part?.name}`)) : []) {
    if (labelColumnsOf(state.model, width).includes(column))
      throw failure(tag, { place, problem: `column ${column} holds labels`, remedy: 'Choose a column of numbers' })
    const process = state.model.args.process as Process<number>
    const written = part?.kernel ?? kernelForSlopes(process)
    const kernel = written ? atItsValues(written) : process.takesDerivatives && atItsValues(process).prior?.kernel
    if (kernel && !written?.differentiable) {
      const chosen = { x: takeRows(points.x, [0, rows >> 1, rows - 1]) }
      const x = T.constant(toNested(standardized(chosen, state.scaling ?? noScaling(width, state.model.targets)).x))
      const isSmooth = (output: number): boolean => {
        const pair = [T.constant(output), T.constant(output)] as const
        const own: PairFunction = (first, second) => kernel(first, second, pair)
        return range(3).filter((row) => hasSlope(own, T.at(x, row), column)).length >= 2
      }
      if (!range(written?.outputs ?? process.outputs).every(isSmooth)) {
        const rough = roughKernelsOf(written ?? process).map(({ name }) => name)
        throw failure(tag, {
          place,
          problem: `the functions of ${[...new Set(rough)].join(' or ') || 'this process'} have no slope along column ${column}: their differences over short steps do not tend to the kernel's ∂²k/∂x∂x′`,
          remedy:
            'Use a smoother kernel, such as matern52, or ask for a smooth component alone. In a kernel of your own, take a distance with Tensor.safeSqrt, not Tensor.abs',
        })
      }
    }
    shown.add(`${column} ${part?.name}`)
  }
}
