import { type Component, defineComponent } from './component/component.js'
import {
  boolean,
  isOptions,
  ofRole,
  oneOf,
  optional,
  readSettings,
  required,
  satisfying,
  wholeNumber,
  within,
} from './component/setting.js'
import type { Fault } from './errors.js'
import { anyLikelihood, type Likelihood, type LikelihoodBehaviour, type Support } from './likelihood/likelihood.js'
import { warpedParts } from './likelihood/warped.js'
import type { Objective } from './objective/objective.js'
import type { Optimizer } from './optimizer/optimizer.js'
import { anyProcess, type Process, type ProcessBehaviour } from './process/process.js'
import { counted } from './wording.js'

/** How to fit. A model holds its own defaults, and the options of `fit` override them. */
export interface Training<Traits extends string = string> {
  /** Default: the exact likelihood where there is one, else the ELBO. */
  readonly objective?: Objective<Traits>
  /** Default: Adam for an objective that minibatches can estimate, else L-BFGS. A sequential process has L-BFGS up to 2000 rows. */
  readonly optimizer?: Optimizer
  /** The most steps of the optimiser, for each start. Default 1000; on minibatches, 5000 of rows or 2000 of tasks, and 800 for a sequential process. */
  readonly steps?: number
  /** Rows or tasks in a minibatch, for an objective that is a sum over them. Default 100 rows, 16 tasks, or 256 rows for a sequential process. */
  readonly batchSize?: number
  /**
   * Whether a fit to rows by an optimiser such as Adam ends before `steps`, once it has stopped gaining.
   * Default: only if neither `steps` nor `optimizer` is given, and the process is not sequential.
   */
  readonly earlyStopping?: boolean
}

export const trainingSettings = {
  objective: optional(ofRole<Objective>('objective')),
  optimizer: optional(ofRole<Optimizer>('optimizer')),
  steps: optional(wholeNumber(0)),
  batchSize: optional(wholeNumber(1)),
  earlyStopping: optional(boolean),
}

export interface ModelOptions<Traits extends string = string> {
  /**
   * Centre and scale each column of the first data that the model meets. Default false.
   * `true` leaves labels, counts and positive targets alone. Under a warp, it is the warped y that is standardised.
   * Parameters are then in standardised units; predictions, samples and scores stay in the data's units.
   */
  readonly standardize?: boolean | { readonly x?: boolean; readonly y?: boolean }
  readonly training?: Training<Traits>
  /** The default for every verb. Default 'float64'. */
  readonly precision?: 'float64' | 'float32'
}

export interface ModelBehaviour {
  readonly process: ProcessBehaviour
  readonly likelihood: LikelihoodBehaviour
}

declare const conditioning: unique symbol

/**
 * For the type checker alone: `condition` asks for a `Check` of 'possible', and gets a sentence instead where it is not.
 * As a parameter's type, a check of generic traits passes by its constraint, so generic callers still compile.
 */
export interface ConditioningCheck<Check> {
  readonly [conditioning]?: (check: Check) => void
}

/** A process and a likelihood. It is an immutable value, and holds no data. */
export interface Model<Outputs extends number = 1, Traits extends string = string>
  extends Component<'model', ModelBehaviour>, ConditioningCheck<'possible'> {
  /** The columns of x, if the process says. */
  readonly inputs?: number
  /** The outputs of the process. */
  readonly outputs: Outputs
  /** The columns of y: one for each output, unless the likelihood reads several outputs at once. */
  readonly targets: number
  readonly support: Support
  /** The likelihood's bound on the support, if it has one. */
  readonly upper?: number
  readonly traits: readonly Traits[]
  readonly standardize: { readonly x: boolean; readonly y: boolean }
  readonly training: Training
  readonly precision: 'float64' | 'float32'
  /** @internal A preset that chose its own kernel or prior, and has yet to adapt it to any columns of labels. */
  readonly adaptsToLabels?: boolean
  /** @internal The model that the same preset gave in release 0.1.0, if that differs. Its checkpoints resume with it. */
  readonly released?: Model<number>
}

const joined = defineComponent(
  'model',
  {
    name: 'model',
    settings: { process: required(anyProcess), likelihood: required(anyLikelihood) },
    start: () => ({}),
  },
  (parts): ModelBehaviour => parts,
)

const modelSettings = {
  standardize: optional(
    satisfying<NonNullable<ModelOptions['standardize']>>(
      'true, false or { x, y }',
      (value) => boolean.is(value) || isOptions(value),
    ),
    false,
  ),
  training: optional(satisfying<Training>('an options object', isOptions), {}),
  precision: optional(oneOf('float64', 'float32'), 'float64'),
}

/** The likelihood if it suits a process with these outputs, else a sentence that the type checker shows. */
type Suiting<Outputs extends number, Latents extends number> = Latents extends 1
  ? unknown
  : number extends Outputs | Latents
    ? unknown
    : Latents extends Outputs
      ? unknown
      : `a likelihood for ${Outputs} outputs; this one reads ${Latents}`

const mapsInStandardUnits: Fault = {
  place: 'standardize',
  problem:
    'a linear map of a process holds in the units of the data, and not once x or each output has a unit of its own',
  remedy: 'Leave it out: fit starts the values that you leave out from the data',
}

const mismatches = (outputs: number, latents: number, support: Support, standardizesY: boolean): Fault[] => {
  const widths = {
    place: 'likelihood',
    problem: `it reads ${counted(latents, 'output')}, and the process has ${outputs}`,
    remedy: `Give the process outputs: ${latents}`,
  }
  const units = {
    place: 'standardize.y',
    problem: 'labels, counts and positive targets cannot be centred',
    remedy: 'Write standardize: { x: true }',
  }
  return [
    ...(latents > 1 && latents !== outputs ? [widths] : []),
    ...(standardizesY && support !== 'real' ? [units] : []),
  ]
}

/**
 * A process, and the likelihood through which it is observed. It is a value: nothing is drawn or checked until a verb meets it.
 *
 * @example model(Process.gp(Kernel.rbf()), Likelihood.gaussian(), { standardize: true })
 */
export const model = <
  Outputs extends number,
  ProcessTraits extends string,
  LikelihoodTraits extends string,
  Latents extends number,
>(
  process: Process<Outputs, ProcessTraits>,
  likelihood: Likelihood<LikelihoodTraits, Latents> & NoInfer<Suiting<Outputs, Latents>>,
  options?: ModelOptions<NoInfer<ProcessTraits | LikelihoodTraits>>,
): Model<Outputs, ProcessTraits | LikelihoodTraits> => {
  const component = joined({ process, likelihood })
  const { values, faults } = readSettings(modelSettings, options)
  const { inputs, outputs = 1 as Outputs, traits = [], needsDataUnits } = anyProcess.is(process) ? process : {}
  const { latents = 1, support = 'real', traits: observing = [] } = anyLikelihood.is(likelihood) ? likelihood : {}
  // It is the warped y that is standardised, and that may be any number.
  const scaledSupport = warpedParts(likelihood) ? 'real' : support
  const sides = boolean.is(values.standardize)
    ? { x: values.standardize, y: values.standardize && scaledSupport === 'real' }
    : values.standardize
  const standardize = readSettings({ x: optional(boolean, false), y: optional(boolean, false) }, sides)
  const training = readSettings(trainingSettings, values.training)
  return {
    ...component,
    inputs,
    outputs,
    targets: latents > 1 ? 1 : outputs,
    support,
    ...(anyLikelihood.is(likelihood) && likelihood.upper !== undefined && { upper: likelihood.upper }),
    traits: [...traits, ...observing],
    standardize: standardize.values,
    training: training.values,
    precision: values.precision,
    faults: [
      ...component.faults,
      ...faults,
      ...mismatches(outputs, latents, scaledSupport, standardize.values.y),
      ...(needsDataUnits && (standardize.values.x || standardize.values.y) ? [mapsInStandardUnits] : []),
      ...within('standardize', standardize.faults),
      ...within('training', training.faults),
    ],
  }
}
