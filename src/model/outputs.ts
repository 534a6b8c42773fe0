// Outputs by name, for a process whose setting `outputNames` has them.
import { optional, satisfying, wholeNumber } from '../../dsl/component/setting.js'
import { failure } from '../../dsl/errors.js'
import { classesOf } from '../../dsl/likelihood/likelihood.js'
import type { Model } from '../../dsl/model.js'
import type { Process } from '../../dsl/process/process.js'
import { counted, quote } from '../../dsl/wording.js'
import { type PointSet, rowCount } from '../data/dataset.js'
import { columnOf } from '../data/table.js'

export interface OutputOptions<Output extends number | string | undefined = number | string | undefined> {
  /** One output alone: its number from 0 or, for `Process.joint`, its name. Default: all of them. */
  readonly output?: Output
}

export const outputChoice = satisfying<number | string>(
  'the number of an output, from 0, or its name',
  (value) => wholeNumber(0).is(value) || typeof value === 'string',
)

export const outputSettings = { output: optional(outputChoice) }

export const outputNamesOf = (model: Model<number>): readonly string[] =>
  ((model.args.process as Process<number>).args.outputNames as readonly string[] | undefined) ?? []

const outputNumber = (model: Model<number>, output: number | string, place: string): number => {
  const names = outputNamesOf(model)
  const number = typeof output === 'string' ? names.indexOf(output) : output
  if (number >= 0 && number < model.outputs) return number
  throw failure('OptionError', {
    place,
    problem: `there is no output ${quote(output)} among ${counted(model.outputs, 'output')}`,
    remedy: names.length > 0 ? `Name one of ${names.join(', ')}` : 'Count them from 0',
  })
}

/** The number for a name. A number stays, for a caller that counts something other than the process's outputs. */
export const numbered = (model: Model<number>, output: number | string, place: string): number =>
  typeof output === 'string' ? outputNumber(model, output, place) : output

/** The points, standing for one output if `predict` chooses one. */
export const withOutput = (model: Model<number>, points: PointSet, output: OutputOptions['output']): PointSet => {
  if (output === undefined) return points
  const place = 'predict.output'
  if (model.outputs !== model.targets || classesOf(model.support)) {
    const problem = "a classifier's outputs, and those that one observation reads, are predicted together"
    throw failure('OptionError', { place, problem, remedy: 'Leave it out' })
  }
  const [number, shape] = [outputNumber(model, output, place), [rowCount(points), 1]]
  return {
    ...points,
    output: { shape, data: new Float64Array(shape[0]).fill(number) },
    trials: points.trials && { shape, data: columnOf(points.trials, number) },
    offset: points.offset && { shape, data: columnOf(points.offset, number) },
  }
}
