import { identity } from 'fp-ts/lib/function.js'
import { type Args, type Component, type Site, withParts } from '../component/component.js'
import { ofRole, optional, required } from '../component/setting.js'
import { extendedEvidence, placed } from '../gaussian/extension.js'
import type { DenseGaussian } from '../gaussian/gaussian.js'
import * as Gaussian from '../gaussian/index.js'
import { anyKernel, sum } from '../kernel/algebra.js'
import { diagonalOf, type Kernel, matrixOf } from '../kernel/kernel.js'
import { fromFunction, type Mean, zero } from '../mean.js'
import { atEachRow, type Located, type Observations, onePerValue, type Points, valueMask } from '../points.js'
import * as T from '../tensor/index.js'
import type { Operand, Tensor } from '../tensor/node.js'
import {
  closedForm,
  define,
  type GpPrior,
  type Process,
  type ProcessMethods,
  type ProcessSite,
  type Summary,
} from './process.js'
import { posteriorDraws } from './pathwise.js'
import * as starts from './starts.js'

export interface GpOptions {
  /** A `Mean`, or a tensor function of one point. Default: zero. */
  readonly mean?: Mean | ((point: Tensor) => Operand)
}

export const gpSettings = { kernel: required(anyKernel), mean: optional(ofRole<Mean>('mean'), zero()) }

/** The parts of a GP, with a mean in place of a function. */
export const gpParts = (kernel: Kernel<number>, options: GpOptions | undefined): Args =>
  typeof options?.mean === 'function' ? { kernel, mean: fromFunction(options.mean) } : { kernel }

/** The prior mean of what the rows stand for, as [outputs, rows]. */
export const meanByOutput = (mean: GpPrior['mean'], { x, derivative }: Points, outputs: number): Tensor => {
  if (!derivative) return T.transpose(T.vmap((point) => mean(point, outputs))(x))
  const flat = atEachRow(
    (point, output) => T.gather(mean(point, outputs), output),
    onePerValue({ x, derivative }, outputs),
  )
  return T.transpose(T.reshape(flat, [x.shape[0], outputs]))
}

export const requireGaussian = (noise: Tensor | undefined, { fault }: Site): Tensor => {
  if (noise) return noise
  throw fault(
    '',
    'its posterior needs a Gaussian likelihood',
    'For any other, use Process.latentGp, Process.sparse or Process.vip',
  )
}

export const exactMethods = (
  whole: GpPrior,
  site: ProcessSite,
): Required<Pick<ProcessMethods, 'at' | 'pathwise' | 'extend'>> & {
  summarize(observed: Observations, noise: Tensor | undefined): Summary
} => {
  const { outputs } = site
  const priorAt = (points: Located, { kernel, mean } = whole): DenseGaussian => {
    const meanAt = (x: Tensor, output: Tensor): Tensor =>
      outputs === 1 ? T.at(mean(x, 1), 0) : T.gather(mean(x, outputs), output)
    return Gaussian.dense(atEachRow(meanAt, points), matrixOf(kernel, points, points), diagonalOf(kernel, points))
  }
  return {
    at: (points, options) => {
      const asked = onePerValue(points, outputs)
      const part = options.component ?? whole
      if (!options.context) return { gaussian: priorAt(asked, part) }
      const { x, output, derivative, factor, whitened, mask } = options.context
      const cross = matrixOf(part.kernel, { x, output, derivative }, asked)
      const real = mask ? T.where(T.expandDims(mask, 1), cross, 0) : cross
      return { gaussian: Gaussian.densePosterior(priorAt(asked, part), real, { factor, whitened }) }
    },
    pathwise: (points, options) => {
      const [asked, { context: known }] = [onePerValue(points, outputs), options]
      const evidence = known && {
        points: { x: known.x, output: known.output, derivative: known.derivative },
        factor: known.factor,
        mask: known.mask,
        whitened: known.whitened,
      }
      return T.add(
        priorAt(asked, options.component).mean,
        T.at(posteriorDraws(whole.kernel, asked, evidence, options), 0),
      )
    },
    summarize: (observed, noise) => {
      const [located, mask] = [onePerValue(observed, outputs), valueMask(observed)]
      const noisy = Gaussian.addNoise(priorAt(located), requireGaussian(noise, site))
      return {
        ...located,
        ...(mask && { mask }),
        ...Gaussian.denseEvidence(...Gaussian.masked(noisy, observed.y, mask)),
      }
    },
    extend: ({ x, output, derivative, mask, factor, whitened }, added, noise, { capacity }) => {
      if (Boolean(derivative) !== Boolean(added.derivative)) return undefined
      const [located, addedMask] = [onePerValue(added, outputs), valueMask(added) ?? T.broadcast(1, added.y.shape)]
      const noisy = Gaussian.addNoise(priorAt(located), requireGaussian(noise, site))
      const cross = T.where(
        T.mul(T.expandDims(mask, 1), addedMask),
        matrixOf(whole.kernel, { x, output, derivative }, located),
        0,
      )
      const placement = { start: T.sum(mask), count: T.sum(addedMask), size: capacity * (added.output ? 1 : outputs) }
      // Padding repeats a real point, at which the kernel is finite.
      const withPadding = (earlier: Tensor): Tensor => T.gather(earlier, T.iota(placement.size))
      return {
        x: placed(withPadding(x), located.x, placement),
        output: placed(output, located.output, placement),
        ...(located.derivative && { derivative: placed(derivative, located.derivative, placement) }),
        mask: placed(mask, addedMask, placement),
        ...extendedEvidence({ factor, whitened }, cross, Gaussian.masked(noisy, added.y, addedMask), placement),
      }
    },
  }
}

const exact = define({
  name: 'gp',
  settings: gpSettings,
  traits: [closedForm],
  outputs: 'kernel',
  takesPadding: true,
  hasComponents: true,
  takesDerivatives: true,
  isMappable: true,
  start: starts.gp,
  methods: (prior, site) => ({
    ...exactMethods(prior, site),
    terms: [{ source: prior, order: 0, apply: identity }],
  }),
})

/**
 * An exact Gaussian process. On n values it takes time n³ and memory n².
 *
 * @example Process.gp(Kernel.matern52(), { mean: Mean.constant() })
 */
export const gp = <Outputs extends number>(
  kernel: Kernel<Outputs>,
  options?: GpOptions,
): Process<Outputs, typeof closedForm> =>
  withParts(exact, options, gpParts(kernel, options)) as Process<Outputs, typeof closedForm>

const { definition } = gp(sum())

export const isExactGp = (process: Component | undefined): process is Component => process?.definition === definition
