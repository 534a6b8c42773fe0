import { withParts } from '../../component/component.js'
import { optional, wholeNumber } from '../../component/setting.js'
import type { DenseGaussian } from '../../gaussian/gaussian.js'
import * as Gaussian from '../../gaussian/index.js'
import { type Kernel } from '../../kernel/kernel.js'
import type { Moments } from '../../likelihood/likelihood.js'
import { type Located, type Observations, onePerValue, type Points, valueMask, weightedNoise } from '../../points.js'
import * as T from '../../tensor/index.js'
import type { Tensor } from '../../tensor/node.js'
import { mapTensors, vmapTree } from '../../tensor/vmap.js'
import { marginalsOf } from '../belief.js'
import { exactMethods, type GpOptions, gpParts, gpSettings, requireGaussian } from '../gp.js'
import { priorDraws } from '../pathwise.js'
import { closedForm, define, type EvalOptions, type Process, sequential, type Summary } from '../process.js'
import * as starts from '../starts.js'
import { columnWeights } from './metric.js'
import { withRepeatsMerged } from './repeats.js'
import { earlierNeighbours, neighboursAround, sharedNeighbours, type Values } from './tables.js'

export interface NearestOptions extends GpOptions {
  /** The earlier rows that each row is conditioned on in training. Default 30. */
  readonly neighbours?: number
  /** The rows that each prediction is conditioned on. Default: four times `neighbours`. */
  readonly predictionNeighbours?: number
}

/** The correlations between points come from an exact GP on this many of their neighbours, or on one for each point. */
const sharedValues = 2048

/** Applies a function to each row of some points, as a set of one point, with that row's list of neighbours. */
const withEachList = <Result>(points: Located, lists: Tensor, apply: (one: Located, list: Tensor) => Result): Result =>
  vmapTree(
    ({ row, list }) =>
      apply(
        mapTensors(row, (field) => T.expandDims(field, 0)),
        list,
      ),
    { row: points, list: lists },
  )

/** The same correlations, with other means and variances. */
const withMoments = (gaussian: DenseGaussian, { mean, variance }: Moments): DenseGaussian => {
  const isCertain = T.equal(gaussian.variance, 0)
  const ratio = T.where(isCertain, 1, T.div(variance, T.where(isCertain, 1, gaussian.variance)))
  const root = T.safeSqrt(ratio)
  const matrix = T.mul(gaussian.matrix, T.mul(T.expandDims(root, 1), root))
  return { ...Gaussian.dense(mean, matrix, variance), scale: T.mul(gaussian.scale, ratio) }
}

const vecchia = define({
  name: 'nearest',
  settings: { ...gpSettings, neighbours: optional(wholeNumber(1), 30), predictionNeighbours: optional(wholeNumber(1)) },
  traits: [closedForm, sequential],
  outputs: 'kernel',
  hasComponents: true,
  takesDerivatives: true,
  start: starts.gp,
  methods: ({ neighbours, predictionNeighbours = 4 * neighbours, ...prior }, site) => {
    const [{ outputs }, kernel, exact] = [site, site.args.kernel as Kernel<number>, exactMethods(prior, site)]

    const summarize = (observed: Observations, noise: Tensor | undefined): Values => ({
      ...onePerValue(observed, outputs),
      y: observed.y,
      noise: requireGaussian(noise, site),
      mask: valueMask(observed) ?? T.broadcast(1, observed.y.shape),
      weights: columnWeights(kernel, observed.x),
    })

    /** The exact GP's summary of the values in one list. */
    const summaryOf = ({ x, output, derivative, y, noise }: Values, list: Tensor): Summary => {
      const listed = mapTensors({ x, output, derivative, y }, (field) => T.gather(field, list))
      return exact.summarize({ ...listed, mask: T.lessEqual(0, list) }, T.gather(noise, list))
    }

    /** The distribution of f at each point, given that point's own neighbours. */
    const conditionals = (data: Values, points: Located, lists: Tensor, options: EvalOptions): Moments =>
      withEachList(points, lists, (one, list) => {
        const { gaussian } = exact.at(one, { ...options, context: summaryOf(data, list) })
        return mapTensors(marginalsOf(gaussian), (moment) => T.at(moment, 0))
      })

    /** p(y) ≈ Πᵢ p(yᵢ | its earlier neighbours). */
    const inTraining = (points: Points, observed: Observations, options: EvalOptions): Moments => {
      const { minibatch } = options
      const { observed: all, observer } = minibatch ?? { ...options, observed: { ...observed, ...points } }
      if (!observer) {
        const problem = 'its likelihood conditions each row on earlier ones, which this objective does not allow for'
        throw site.fault('', problem, 'Use Objective.exact(), and crossValidate to score held-out rows')
      }
      const data = summarize(all, observer.noise && weightedNoise(observer.noise, all))
      const [asked, width] = [onePerValue(points, outputs), points.output ? 1 : outputs]
      const chosen = minibatch
        ? T.reshape(T.add(T.expandDims(T.mul(minibatch.rows, width), 1), T.iota(width)), asked.output.shape)
        : T.iota(asked.output.shape[0])
      return conditionals(data, asked, earlierNeighbours(kernel, data, chosen, neighbours), options)
    }

    return {
      summarize: (observed, noise) => ({ ...withRepeatsMerged(summarize(observed, noise)) }),
      at: (points, options) => {
        const { context, observed } = options
        if (!context && !observed) return exact.at(points, options)
        if (!context && observed) {
          const { mean, variance } = inTraining(points, observed, options)
          return { gaussian: Gaussian.diagonal(mean, variance) }
        }
        const [data, asked] = [context as object as Values, onePerValue(points, outputs)]
        const lists = neighboursAround(kernel, data, asked.x, predictionNeighbours)
        const moments = conditionals(data, asked, lists, options)
        if (options.purpose === 'marginals') return { gaussian: Gaussian.diagonal(moments.mean, moments.variance) }
        const [count, each] = lists.shape
        const shared = sharedNeighbours(lists, Math.min(data.y.shape[0], count * each, Math.max(sharedValues, count)))
        const { gaussian } = exact.at(asked, { ...options, context: summaryOf(data, shared) })
        return { gaussian: withMoments(Gaussian.asDense(gaussian), moments) }
      },
      // Matheron's rule on each point's neighbours: g(x) + the prediction from y − (g + ε), for one draw g of the prior.
      pathwise: (points, options) => {
        if (!options.context) return exact.pathwise(points, options)
        const [data, asked] = [options.context as object as Values, onePerValue(points, outputs)]
        const drawn = priorDraws(prior.kernel, { asked, given: data }, options)
        const errors = T.mul(T.safeSqrt(data.noise), options.random.normal(data.y.shape))
        const y = T.sub(data.y, T.add(T.at(drawn.given, 0), errors))
        const lists = neighboursAround(kernel, data, asked.x, predictionNeighbours)
        return T.add(T.at(drawn.asked, 0), conditionals({ ...data, y }, asked, lists, options).mean)
      },
    }
  },
})

/**
 * Vecchia's approximation of a Gaussian process, for many rows of a few columns. The rows are ordered from coarse to fine,
 * and each is conditioned on its nearest earlier ones, so n rows take time n·neighbours³, and minibatches can estimate
 * the likelihood. With all rows as neighbours it is `Process.gp`. With several outputs, each gives that many neighbours.
 *
 * @example Process.nearest(Kernel.matern32(), { neighbours: 20, mean: Mean.linear() })
 */
export const nearest = <Outputs extends number>(
  kernel: Kernel<Outputs>,
  options?: NearestOptions,
): Process<Outputs, typeof closedForm | typeof sequential> =>
  withParts(vecchia, options, gpParts(kernel, options)) as Process<Outputs, typeof closedForm | typeof sequential>
