import { defineVerb, Kernel, type Param, reference, Setting, Tensor, type Tracing, type Verb } from 'stochos'
import type { Report } from '../report.js'
import type { Case } from '../search/case.js'
import type { Law } from '../search/law.js'
import { corner } from '../search/matrices.js'
import { mapRecord, range } from '../search/numbers.js'
import {
  type BehaviourOf,
  type Environment,
  type Probe,
  probeOf,
  remembering,
  parametersOf,
  widthsOf,
} from '../search/probe.js'
import { measure } from '../search/rounding.js'
import { reportOn } from '../search/search.js'
import { isSemiDefinite, isSymmetric } from './definiteness.js'
import { isotropy, periodicity, stationarity } from './invariances.js'
import { agreement, finiteness, gradients, inBothPrecisions, inFloat64 } from './numerics.js'
import { casesOf, liesIn, ordinary, type PointCheckOptions, pointSettings, shareOf } from './options.js'
import { cubes, correlationLengthOf, rescaled } from './own-scale.js'
import { randomFeatures } from './random-features.js'
import { secondDerivatives } from './second-derivatives.js'
import { stateSpaceForm } from './state-space.js'

export interface KernelCheckOptions extends PointCheckOptions {
  /** Default: what the kernel declares. */
  readonly stationary?: boolean
  /** Default: what the kernel declares. */
  readonly isotropic?: boolean
  /** Default: what the kernel declares. */
  readonly differentiable?: boolean
  /** The period along every column: a number, or one of the kernel's own parameters. Default: what it declares. */
  readonly period?: number | Param
}

/** Enough for a 4 × 4 grid. */
const most = 16

const matrixOf =
  ({ outputs }: Kernel<number>) =>
  ({ part, inputs: { x, count } }: Tracing<BehaviourOf<Kernel>>): Tensor => {
    const matrix = Kernel.matrix(part, { x }, { x }, outputs)
    if (!count) return matrix
    const real = Tensor.less(Tensor.iota(most * outputs), Tensor.mul(Tensor.sum(count), outputs))
    return Tensor.where(Tensor.mul(Tensor.expandDims(real, 1), real), matrix, 0)
  }

/** A backend that compiles gets every set padded with copies of its first point, so that one program serves each width. */
const kernelProbe = (kernel: Kernel<number>, environment: Environment, gradient: boolean): Probe => {
  const probe = probeOf(kernel, matrixOf(kernel), environment, { gradient })
  return remembering(async (one, backend = environment.backend) => {
    const { x } = one.inputs
    if (backend === reference()) return probe({ ...one, inputs: { x } }, backend)
    const inputs = { x: range(most).map((row) => x[row] ?? x[0]), count: [[x.length]] }
    const { values, width, gradient } = await probe({ ...one, inputs }, backend)
    const side = x.length * kernel.outputs
    return {
      values: corner(values, width, side),
      width: side,
      gradient: {
        ...gradient,
        inputs: mapRecord(gradient.inputs, (slopes) => slopes.subarray(0, x.length * x[0].length)),
      },
    }
  })
}

const isParam = (value: unknown): value is Param =>
  typeof value === 'object' && value !== null && 'role' in value && value.role === 'param'

/** A parameter of the kernel has the case's value. */
const periodIn =
  (period: number | Param) =>
  ({ declared, parameters }: Case): ArrayLike<number> => {
    if (typeof period === 'number') return [period]
    const name = Object.keys(declared).find((key) => declared[key].param === period)
    return name === undefined ? [period.value].flat().map(Number) : parameters[name]
  }

const settings = {
  ...pointSettings,
  stationary: Setting.optional(Setting.boolean),
  isotropic: Setting.optional(Setting.boolean),
  differentiable: Setting.optional(Setting.boolean),
  period: Setting.optional(
    Setting.satisfying<number | Param>(
      'a number above 0 or a Param',
      (value) => Setting.positiveNumber.is(value) || isParam(value),
    ),
  ),
}

/**
 * Searches for points, numbers of columns and parameter values at which a kernel is no covariance function, or cannot be
 * trained. It takes 192 cases by default, in 1, 2, 3 and 5 columns.
 *
 * @example const { passed, laws } = await run(checkKernel(Kernel.matern32(), { seed: 1 }))
 */
export const checkKernel: (kernel: Kernel<number>, options?: KernelCheckOptions) => Verb<Report> = defineVerb({
  name: 'checkKernel',
  subject: Setting.kernel,
  settings,
  work: async (kernel, { backend, precision, seed, cases: count = 192, range: limits, except, ...asked }) => {
    const environment = { backend, precision, seed }
    const declaredPeriod = kernel.period === undefined ? undefined : kernel.args[kernel.period]
    const { isotropic = kernel.isotropic, stationary = kernel.stationary || isotropic } = asked
    const { differentiable = kernel.differentiable, period = isParam(declaredPeriod) ? declaredPeriod : undefined } =
      asked
    const parametersAt = (columns: number): ReturnType<typeof parametersOf> =>
      parametersOf(kernel, { x: [1, columns] }, matrixOf(kernel), environment)
    const widths = await widthsOf(parametersAt, asked.columns, [1, 2, 3, 5])

    const [probe, precise] = inBothPrecisions(environment, (where) => kernelProbe(kernel, where, true))
    // The interpreter is slow enough that values alone are worth a program of their own.
    const plain = backend === reference() ? kernelProbe(kernel, environment, false) : probe
    const read = async (one: Case): Promise<Float64Array> => (await plain(one)).values

    // Far away, a sound kernel such as exp(x·x′) may overflow. A stationary one has no such excuse.
    const near = ordinary(limits)
    const isNear = (one: Case): boolean => liesIn(near, one)
    const source = { widths, seed, range: limits }
    const [length, sixth] = [await correlationLengthOf(read, source), Math.ceil(count / 6)]
    const drawn = casesOf(source, Math.max(1, count - sixth), most, (x) => ({ x }))
    const anywhere = rescaled(drawn, length, source)
    const few = casesOf({ widths, seed: seed + 1, range: near }, sixth, 5, (x) => ({ x }))
    const far = anywhere
      .filter((one) => !isNear(one))
      .map((one) => ({ ...one, inputs: { x: one.inputs.x.slice(0, 3) } }))
    const invariance = { read, cases: few, range: limits, precision }
    const finite = finiteness(probe, [...few, ...shareOf(anywhere, 1 / 3)])

    const overTime = (): Case[] => {
      const own = { widths: new Map([...widths].filter(([columns]) => columns === 1)), seed: seed + 2, range: near }
      return rescaled(
        casesOf(own, sixth, 4, (x) => ({ x })),
        length,
        own,
      )
    }

    const laws: Law[] = [
      {
        name: 'symmetry',
        remedy: 'Treat both points alike',
        cases: shareOf(anywhere, 1 / 4),
        test: async (one) => isSymmetric(await measure(read, one), precision),
      },
      {
        name: 'positive semi-definiteness',
        remedy:
          'Build it from valid kernels by sums, products and warps; or bound its parameters, or give the columns and the range in which it is valid',
        cases: [...anywhere, ...cubes(sixth, most, length, source)],
        test: async (one) => isSemiDefinite(await measure(read, one), precision),
      },
      { ...finite, test: async (one) => (stationary || isNear(one) ? finite.test(one) : 'passed over') },
      gradients(precise, few),
      ...agreement(probe, [...shareOf(few, 1 / 4), ...shareOf(far, 1 / 12)], environment, isNear),
      ...(stationary ? [stationarity(invariance)] : []),
      ...(isotropic ? [isotropy(invariance, stationary)] : []),
      ...(period === undefined ? [] : [periodicity(invariance, periodIn(period))]),
      ...(differentiable ? [secondDerivatives(kernel, shareOf(few, 1 / 2), inFloat64(environment))] : []),
      ...(kernel.hasFeatures
        ? [randomFeatures(kernel, shareOf(rescaled(few, length, source), 1 / 4), environment)]
        : []),
      ...(kernel.hasStateSpace && widths.has(1) ? [stateSpaceForm(kernel, overTime(), inFloat64(environment))] : []),
    ]
    return reportOn(laws, {
      subject: kernel,
      seed,
      columns: [...widths.keys()],
      except,
      admits: (one) => liesIn(limits, one),
    })
  },
})
