import { callable, optional, satisfying } from '../../dsl/component/setting.js'
import { constrain, rangeOf, startsInside } from '../../dsl/constraint.js'
import { failure, isStochosError } from '../../dsl/errors.js'
import { lookup } from '../../dsl/lookup.js'
import { type Training, trainingSettings } from '../../dsl/model.js'
import type { NumberArray } from '../../dsl/number-array.js'
import { type Tensor, topologicalOrder } from '../../dsl/tensor/node.js'
import { cpu } from '../backends/cpu/index.js'
import { interpret } from '../backends/reference/interpret.js'
import type { Batch } from '../batches/batch.js'
import { batchesOf } from '../batches/batches.js'
import { checkData } from '../checks/data.js'
import { recipeFor } from '../checks/recipe.js'
import { differentiate } from '../../dsl/tensor/differentiate.js'
import type { Data } from '../data/dataset.js'
import type { Tasks } from '../data/tasks.js'
import { type Fitted, fittedFrom, type ModelOrFitted, stateOf } from '../model/fitted.js'
import { type ModelState, withValues } from '../model/state.js'
import { runAdam } from '../optimizers/adam.js'
import { runLbfgs } from '../optimizers/lbfgs.js'
import { monitor, type Progress } from '../optimizers/monitor.js'
import type { Outcome, Search, StopReason } from '../optimizers/search.js'
import { traceClosedFormOptimum, withClosedFormOptimum } from '../posterior/closed-form.js'
import { conditionOn, traceSummary } from '../posterior/conditioning.js'
import type { Environment, Feeds, Jitter } from '../runtime/session.js'
import { readOptions, type Verb, verb, type VerbOptions } from '../runtime/verb.js'
import { type Checkpoint, checkpointSetting, snapshotsIn } from '../saving/checkpoint.js'
import { identityOf } from '../saving/identity.js'
import { traceObjective } from '../trace/objective.js'
import { traceOf, type Variable } from '../trace/trace.js'

export interface FitOptions<Traits extends string = string> extends Training<Traits>, VerbOptions {
  /** Called after each step. `progressBar()` makes one for a terminal. */
  readonly onProgress?: (progress: Progress) => void
  /** Ends the fit early. It still succeeds, with the best parameters so far. */
  readonly signal?: AbortSignal
  /** Where to keep the progress. The same call resumes from it, and ends as if it had never been interrupted. */
  readonly checkpoint?: Checkpoint
}

/** A fitted model, and how the fit went. */
export interface FitResult<Outputs extends number = 1, Traits extends string = string> extends Fitted<Outputs, Traits> {
  /** The objective, with any log prior, at the parameters that were kept. Of estimates, the mean of the last 100. */
  readonly value: number
  /** The same at the start and after each step. */
  readonly history: readonly number[]
  readonly stopReason: StopReason
}

export const progressSettings = {
  onProgress: optional(callable<(progress: Progress) => void>()),
  signal: optional(
    satisfying<AbortSignal>('an AbortSignal', (value) => typeof (value as AbortSignal | null)?.aborted === 'boolean'),
  ),
}

const settings = { ...trainingSettings, checkpoint: checkpointSetting, ...progressSettings }

/** From the optimiser's numbers back to a value. What did not move keeps its exact value, and rounding cannot leave the range. */
const constrained = ({ param, slot, input, start }: Variable, free: Float64Array, feeds: Feeds): NumberArray => {
  const [values] = interpret([constrain(param, input)], new Map([[slot, free]]))
  const [lower, upper] = rangeOf(param)
  const unmoved = lookup(feeds, slot)
  const kept = (value: number, place: number): number =>
    free[place] === unmoved[place] && !startsInside(param, start.data[place])
      ? start.data[place]
      : Math.min(upper, Math.max(lower === 0 ? Number.MIN_VALUE : lower, value))
  return { shape: start.shape, data: values.map(kept) }
}

declare module '../../dsl/errors.js' {
  interface BackendDetails {
    /** If a fit was under way: the model at the last parameters that reached the host, on `cpu()`. */
    readonly fitted?: Fitted<number>
  }
}

const goingOn = "The error's `fitted` has the fit's last parameters, on cpu(): give it to fit, with a backend, to go on"

const averagedSteps = 100

const isRandom = (value: Tensor): boolean =>
  topologicalOrder([value]).some(({ operation }) => operation.kind === 'map' && operation.apply === 'random')

/**
 * Maximises an objective over the trainable parameters, and conditions on the data if the model can be. A fitted model goes on from its values.
 *
 * @example const fitted = await run(fit(co2, { x: years, y: ppm }, { onProgress: progressBar() }))
 */
export const fit = <Outputs extends number, Traits extends string>(
  model: ModelOrFitted<Outputs, Traits>,
  data: Data | Tasks,
  options?: FitOptions<NoInfer<Traits>>,
): Verb<FitResult<Outputs, Traits>> =>
  verb('fit', async () => {
    const before = stateOf('fit', model)
    const given = readOptions('fit', settings, options, before)
    const { environment } = given
    const checked = checkData('fit', before, data, { seed: environment.seed, use: 'training' })
    const recipe = recipeFor(before, given, checked)
    const { objective, optimizer, steps, batchSize } = recipe
    const batches = await batchesOf(before, checked, environment, batchSize)
    const { scaling } = batches
    const whole = batches.kind === 'rows' && batches
    // A model that cannot be conditioned or settled in the end must say so before it is trained.
    const conditions = whole && traceSummary(traceOf(before, environment), whole.dataset, scaling)

    traceClosedFormOptimum(before, environment, objective, batches)

    const trace = traceOf(before, environment, true)
    const { value } = traceObjective(trace, objective, batches)
    const { trainable: variables, feeds } = trace
    const starts = optimizer.name === 'lbfgs' ? optimizer.values.restarts + 1 : 1
    const hooks = monitor(steps * starts, given.onProgress, given.signal)
    const snapshots =
      given.checkpoint &&
      (await snapshotsIn(given.checkpoint, identityOf(before, trace.variables, recipe, batches, environment)))
    const gradients = differentiate(
      value,
      variables.map(({ input }) => input),
    )
    const estimated = optimizer.name === 'adam' && (batches.count > 1 || isRandom(value))
    const batchAt = async (step: number): Promise<Batch['feeds']> =>
      batches.count > 1 ? (await batches.batchAt(step)).feeds : {}
    let latest: Outcome['point'] | undefined
    const search: Search = {
      environment,
      feeds,
      variables,
      value,
      gradients,
      steps,
      snapshots,
      reached: (point) => (latest = point),
      ...hooks,
      ...(estimated && { batchAt }),
    }
    const bareAt = (
      point: Outcome['point'],
      where: Environment,
      jitter?: readonly Jitter[],
    ): ModelState & { environment: Environment } => {
      const values = trace.starts
      variables.forEach((variable, place) => values.set(variable.param, constrained(variable, point[place], feeds)))
      const gained = { environment: where, seed: before.seed ?? environment.seed, scaling, jitter }
      return { ...withValues(before, values), ...gained, origin: undefined, conditioning: undefined }
    }
    const stateAt = async (
      point: Outcome['point'],
      where: Environment,
      jitter?: readonly Jitter[],
    ): Promise<ModelState> => {
      const trained = await withClosedFormOptimum(bareAt(point, where, jitter), objective, batches)
      return conditions ? conditionOn(trained, whole.dataset, where, jitter) : trained
    }
    const train = async (): Promise<[Outcome, ModelState]> => {
      const outcome = await (optimizer.name === 'lbfgs'
        ? runLbfgs(search, optimizer.values)
        : runAdam(search, optimizer.values))
      latest = outcome.point
      return [outcome, await stateAt(outcome.point, environment, outcome.jitter)]
    }
    const [outcome, state] = await train().catch(async (thrown: unknown) => {
      if (!(isStochosError(thrown) && thrown._tag === 'BackendError' && latest && hooks.history.length > 1))
        throw thrown
      const [point, onCpu] = [latest, { ...environment, backend: cpu() }]
      // Data too large for cpu() must not cost the parameters.
      const [rescued, recovery] = await stateAt(point, onCpu).then(
        (state) => [state, goingOn] as const,
        () => [bareAt(point, onCpu), `${goingOn}. Until then it is conditioned on no data`] as const,
      )
      const kept = thrown.faults.map((fault) => ({ ...fault, remedy: `${fault.remedy}. ${recovery}` }))
      // Not enumerable, or an uncaught error would print every weight.
      throw Object.defineProperty(failure('BackendError', kept), 'fitted', { value: fittedFrom(rescued) })
    })
    const { history } = hooks
    const recent = history.slice(-averagedSteps)
    return {
      ...fittedFrom<Outputs, Traits>(state),
      value: estimated ? recent.reduce((total, estimate) => total + estimate) / recent.length : outcome.value,
      history,
      stopReason: outcome.stopReason,
    }
  })
