import { type Training, trainingSettings } from '../../dsl/model.js'
import { isUpdateRule, type StopReason } from '../../dsl/optimizer/optimizer.js'
import { ruleOf } from '../../dsl/optimizer/rule.js'
import { batchesOf } from '../batches/batches.js'
import { checkData } from '../checks/data.js'
import { isDefaultSearch, recipeFor } from '../checks/recipe.js'
import type { Data } from '../data/dataset.js'
import type { Tasks } from '../data/tasks.js'
import { withCodingOf } from '../model/coding.js'
import { type Fitted, fittedFrom, type ModelOrFitted, stateOf } from '../model/fitted.js'
import { withRescue } from '../posterior/rescue.js'
import { posteriorStep, trainedState } from '../posterior/trained.js'
import { readOptions, type Verb, verb, type VerbOptions } from '../runtime/verb.js'
import { type Checkpoint, checkpointSetting, openCheckpoint, snapshotsIn } from '../saving/checkpoint.js'
import { identityOf, identityOfStarts } from '../saving/identity.js'
import { asWritten, beginningOf } from '../starts/starts.js'
import { survey } from '../starts/survey.js'
import { traceForTraining } from '../trace/objective.js'
import { explorationOf } from '../training/exploration.js'
import { type ProgressOptions, progressSettings } from '../training/monitor.js'
import { optimize } from '../training/optimize.js'
import { givenInStandardUnits, unknownFields } from '../warnings/inputs.js'
import { labelsAsNumbers } from '../warnings/labels.js'
import { implausibleValues } from '../warnings/parameters.js'
import { unfinished } from '../warnings/progress.js'

export interface FitOptions<Traits extends string = string> extends Training<Traits>, VerbOptions, ProgressOptions {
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

const settings = { ...trainingSettings, checkpoint: checkpointSetting, ...progressSettings }

/**
 * Maximises an objective over the trainable parameters, and conditions on the data if the model can be.
 * Values that were left out start from the data. A fitted model goes on from its values, unless a fresh start does better.
 *
 * @example const fitted = await run(fit(co2, { x: years, y: ppm }, { onProgress: progressBar() }))
 */
export const fit = <Outputs extends number, Traits extends string>(
  model: ModelOrFitted<Outputs, Traits>,
  data: Data | Tasks,
  options?: FitOptions<NoInfer<Traits>>,
): Verb<FitResult<Outputs, Traits>> =>
  verb('fit', async () => {
    const given = stateOf('fit', model)
    const { environment, checkpoint, onProgress, signal, ...training } = readOptions('fit', settings, options, given)
    const kept = checkpoint && (await openCheckpoint(checkpoint))
    const fromData = !kept?.beganAsWritten
    const released = fromData ? undefined : given.model.released
    const before = withCodingOf(released ? stateOf('fit', released) : given, data)
    const checked = checkData('fit', before, data, { seed: environment.seed, use: 'training' })
    const recipe = recipeFor(before, training, checked)

    const explores = fromData && isDefaultSearch(before, training, recipe)
    const rows = fromData && checked.kind === 'rows' ? survey(before, checked.dataset, environment) : undefined
    const beginning = rows ? beginningOf({ ...before, scaling: rows.scaling }, rows, explores) : asWritten(before)
    const { state } = beginning

    const batches = await batchesOf(state, checked, environment, recipe.batchSize)

    const posterior = posteriorStep(state, recipe.objective, batches, environment)
    const traced = traceForTraining(state, recipe.objective, batches, environment, beginning.units)
    const trainedAt = trainedState(state, traced, batches, environment)
    const exploration = explores ? explorationOf(traced.variables, beginning) : undefined
    const snapshots =
      kept &&
      snapshotsIn(kept, {
        ...identityOf(before, traced, recipe, batches, environment),
        ...(fromData && identityOfStarts(before, explores)),
      })

    return withRescue(trainedAt, posterior, async (onPoint) => {
      const outcome = await optimize(traced, recipe, batches, {
        environment,
        onProgress,
        signal,
        snapshots,
        exploration,
        onPoint,
      })
      const { value, history, stopReason } = outcome
      const after = await posterior(trainedAt(outcome))
      const dataset = checked.kind === 'rows' ? checked.dataset : undefined
      const byUpdates = isUpdateRule(ruleOf(recipe.optimizer))
      const warnings = [
        ...(dataset ? unknownFields(data) : []),
        ...labelsAsNumbers(before),
        ...givenInStandardUnits(before),
        ...(dataset && history.length > 1
          ? implausibleValues(after.model, rows ?? survey(after, dataset, environment), !!dataset.noise)
          : []),
        ...unfinished({ history, stopReason, byUpdates, observations: dataset?.y.data.length }),
      ]
      return { ...fittedFrom<Outputs, Traits>({ ...after, warnings }), value, history, stopReason }
    })
  })
