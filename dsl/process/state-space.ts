import { withParts } from '../component/component.js'
import { countUpTo, optional } from '../component/setting.js'
import { blocksOf } from '../kernel/form.js'
import { defaultHarmonics, harmonicsFor, mostHarmonics } from '../kernel/harmonics.js'
import type { Kernel } from '../kernel/kernel.js'
import { type Observations, onePerValue, type Points } from '../points.js'
import { posteriorDraw, simulated } from '../state-space/draws.js'
import { afterRows, givenRows, priorOfPart, priorOfWhole } from '../state-space/posterior.js'
import { type Row, rowsOf } from '../state-space/rows.js'
import { marginalsAt } from '../state-space/marginals.js'
import { extendedSummary, lastEstimateIn, rowsIn, summaryOf } from '../state-space/summary.js'
import { type Loading, loadingOfPart, type Reading, type System, systemOf } from '../state-space/system.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { counted } from '../wording.js'
import { type GpOptions, gpParts, gpSettings, meanByOutput, requireGaussian } from './gp.js'
import { priorDraws } from './pathwise.js'
import {
  closedForm,
  define,
  type EvalOptions,
  type GpPrior,
  type Process,
  type ProcessMethods,
  type ProcessSite,
} from './process.js'
import * as starts from './starts.js'

export interface StateSpaceOptions extends GpOptions {
  /**
   * The harmonics that stand for each periodic kernel. Each adds two numbers to the state. Default: enough for an error of
   * 1e-13 of the variance at the lengthscales that the kernel is written with, up to 64; that is 12 for a lengthscale of 1.
   */
  readonly harmonics?: number
}

/** Some points as a system reads them, with the loading and the prior mean of the part that is asked for. */
interface Question {
  readonly system: System
  readonly readings: Reading
  readonly loading: Loading
  readonly mean: Tensor
}

const methodsOf = (whole: GpPrior & { readonly harmonics?: number }, site: ProcessSite) => {
  const { kernel, harmonics = defaultHarmonics } = whole
  const systemAt = (epoch: Tensor, { parallel }: EvalOptions): System =>
    systemOf(blocksOf(kernel, { epoch, harmonics }), parallel)

  const readingsOf = ({ x, derivative }: Points): Reading => {
    if (x.shape[1] === 1) return { time: T.reshape(x, [x.shape[0]]), ...(derivative && { derivative }) }
    const problem = `a state-space process is over one column, and x has ${counted(x.shape[1], 'column')}`
    throw site.fault('', problem, 'Give the times alone, or use Process.nearest or Process.gp')
  }
  const meanAt = (points: Points, { mean }: GpPrior = whole): Tensor => T.at(meanByOutput(mean, points, 1), 0)

  const rowsFrom = (observed: Observations, noise: Tensor | undefined): Row =>
    rowsOf(readingsOf(observed), T.sub(observed.y, meanAt(observed)), requireGaussian(noise, site), observed.mask)

  const questionOf = (points: Points, { context, component, parallel }: EvalOptions): Question => {
    const readings = readingsOf(points)
    const epoch = T.stopGradient(context?.epoch ?? T.sum(T.slice(readings.time, 0, Math.min(1, points.x.shape[0]))))
    const blocks = blocksOf(kernel, { epoch, harmonics })
    const system = systemOf(blocks, parallel)
    const loading = component ? loadingOfPart(blocks, blocksOf(component.kernel, { epoch, harmonics })) : system.loading
    if (loading) return { system, readings, loading, mean: meanAt(points, component) }
    const problem = "the component's blocks are not among those of the whole kernel's state-space form"
    throw site.fault('kernel', problem, 'In a definition with `linearIn`, map each block of the inner form on its own')
  }

  return {
    at: (points, options) => {
      const { system, readings, loading, mean } = questionOf(points, options)
      const { context, component, beyondContext } = options
      const prior = () => (component ? priorOfPart(system, readings, loading) : priorOfWhole(system, readings))
      const gaussian = !context
        ? prior()
        : beyondContext
          ? afterRows(system, lastEstimateIn(system, context), readings, loading)
          : givenRows(system, rowsIn(context), readings, loading)
      return { gaussian: { ...gaussian, mean: T.add(mean, gaussian.mean) } }
    },
    draw: (points, options) => {
      const { system, readings, loading, mean } = questionOf(points, options)
      const { context, beyondContext, random } = options
      return T.add(
        mean,
        context && !beyondContext
          ? posteriorDraw(system, rowsIn(context), readings, loading, random)
          : simulated(system, context && lastEstimateIn(system, context), readings, loading, random),
      )
    },
    // Matheron's rule, as for any GP, with the smoother for the posterior mean of what the prior's draw leaves unexplained.
    pathwise: (points, options) => {
      const { system, readings, loading, mean } = questionOf(points, options)
      const rows = options.context && rowsIn(options.context)
      const given = rows && onePerValue({ x: T.expandDims(rows.time, 1), derivative: rows.derivative }, 1)
      const prior = priorDraws(kernel, { asked: onePerValue(points, 1), given }, options)
      const drawn = T.add(mean, T.at(prior.asked, 0))
      if (!rows) return drawn
      const noisy = T.add(T.at(prior.given, 0), T.mul(T.safeSqrt(rows.noise), options.random.normal(rows.noise.shape)))
      return T.add(drawn, marginalsAt(system, { ...rows, value: T.sub(rows.value, noisy) }, readings, loading).mean)
    },
    summarize: (observed, noise, options) => summaryOf((epoch) => systemAt(epoch, options), rowsFrom(observed, noise)),
    extend: (summary, added, noise, options) =>
      extendedSummary(systemAt(summary.epoch, options), summary, rowsFrom(added, noise), options.capacity),
  } satisfies ProcessMethods
}

const create = define({
  name: 'stateSpace',
  settings: { ...gpSettings, harmonics: optional(countUpTo(mostHarmonics)) },
  traits: [closedForm],
  takesPadding: true,
  hasComponents: true,
  takesDerivatives: true,
  takesBeyondContext: true,
  start: starts.gp,
  methods: (prior, site) => methodsOf(prior, site),
})

/**
 * The exact Gaussian process over one column, by Kalman filtering: its time and memory are linear in the rows. The kernel
 * must have a state-space form, as the Matérns, `constant`, `white`, `linear`, `brownian`, `integratedBrownian`,
 * `oscillator` and `periodic` have, and their sums and products. Times may be uneven, unsorted and repeated.
 *
 * @example Process.stateSpace(Kernel.sum(Kernel.matern32(), Kernel.periodic({ period: 24 })), { mean: Mean.constant() })
 */
export const stateSpace = (kernel: Kernel, options?: StateSpaceOptions): Process<1, typeof closedForm> => {
  const harmonics = options?.harmonics ?? harmonicsFor(kernel)
  return withParts(create, options, { ...gpParts(kernel, options), harmonics }) as Process<1, typeof closedForm>
}
