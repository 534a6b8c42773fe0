import type { Training } from '../../dsl/model.js'
import { isUpdateRule } from '../../dsl/optimizer/optimizer.js'
import { ruleOf } from '../../dsl/optimizer/rule.js'
import { type Tensor, topologicalOrder } from '../../dsl/tensor/node.js'
import type { BatchSource } from '../batches/batches.js'
import { sumOver } from '../data/dataset.js'
import type { TracedObjective } from '../trace/objective.js'
import { monitor, type ProgressOptions } from './monitor.js'
import { runSearch, startsOf } from './search-loop.js'
import type { Outcome, TrainingRun } from './training-run.js'
import { runUpdates } from './update-loop.js'

const averagedSteps = 100

const isRandom = (value: Tensor): boolean =>
  topologicalOrder([value]).some(({ operation }) => operation.kind === 'map' && operation.apply === 'random')

const recentMean = (history: readonly number[]): number => {
  const recent = history.slice(-averagedSteps)
  return recent.reduce((total, estimate) => total + estimate) / recent.length
}

/** Compiles the objective for the optimiser's kind of rule, and maximises it. */
export const optimize = async (
  objective: TracedObjective,
  { optimizer, steps, earlyStopping }: Required<Training>,
  batches: BatchSource,
  {
    onProgress,
    signal,
    ...options
  }: ProgressOptions &
    Pick<TrainingRun, 'environment' | 'snapshots' | 'onCompiled' | 'onPoint' | 'restarts' | 'validate'>,
): Promise<Outcome & { readonly history: readonly number[] }> => {
  const rule = ruleOf(optimizer)
  const limit = isUpdateRule(rule) ? steps : steps * startsOf(optimizer, rule)
  const run: TrainingRun = {
    ...options,
    ...monitor(limit, { onProgress, signal }),
    objective,
    steps,
    ...(earlyStopping && batches.kind === 'rows' && { earlyStopping: { observations: sumOver(batches.dataset) } }),
  }
  const isEstimate = isUpdateRule(rule) && (batches.count > 1 || isRandom(objective.value))
  const batchAt: TrainingRun['batchAt'] = batches.count > 1 ? batches.batchAt : () => ({ feeds: {} })
  const outcome = await (isUpdateRule(rule)
    ? runUpdates(isEstimate ? { ...run, batchAt } : run, optimizer, rule)
    : runSearch(run, optimizer, rule))
  const { history } = run
  if (history.length > 1) run.onPoint(outcome.point)
  return {
    ...outcome,
    value: isEstimate ? recentMean(history.slice(0, (outcome.keptStep ?? limit) + 1)) : outcome.value,
    history,
  }
}
