// How the laws evaluate a process's belief, and how they lay it out as one matrix.
import { Belief, Gaussian, type EvalOptions, type Observations, type Process, Tensor, type Tracing } from 'stochos'
import { joined, range } from '../search/numbers.js'
import type { BehaviourOf, Build, Reading } from '../search/probe.js'
import { type MaskedPoints, taskOf } from './task.js'

export type Behaviour = BehaviourOf<Process>

/** The noise variance of the context: enough to keep its covariance well away from singular. */
const contextNoise = 0.25

/** The draws of a process that samples. Two show whether they are kept apart. */
const paths = 2

export const flat = ({ x, y, mask }: MaskedPoints): Observations => ({
  x,
  y: Tensor.reshape(y, [y.shape[0] * y.shape[1]]),
  mask,
})

/** The evaluation options, with the inputs' context summarised. */
export const optionsFor = (
  { part, inputs, given }: Tracing<Behaviour>,
  purpose: EvalOptions['purpose'],
): EvalOptions => {
  const { context, observed } = taskOf(inputs)
  const data = context && flat(context)
  const summary = data && part.summarize?.(data, Tensor.broadcast(contextNoise, data.y.shape), given({ purpose }))
  return given({ purpose, context: summary, observed: observed && flat(observed), paths })
}

export const beliefOf = (tracing: Tracing<Behaviour>, purpose: EvalOptions['purpose']): Belief =>
  tracing.part.at({ x: tracing.inputs.x }, optionsFor(tracing, purpose))

/** The columns before those of the covariance. */
export const leading = { mean: 0, variance: 1, noise: 2, covariance: 3 }

/** A row for each value of each draw: its mean, its variance, its noise, and its row of the covariance as it was given. */
export const tabulated =
  (purpose: EvalOptions['purpose']): Build<Behaviour> =>
  (tracing) => {
    const belief = beliefOf(tracing, purpose)
    const momentsOf = (gaussian: Gaussian): Record<'mean' | 'variance' | 'matrix', Tensor> => ({
      mean: gaussian.mean,
      variance: Gaussian.variance(gaussian),
      matrix: gaussian.structure === 'dense' ? gaussian.matrix : Gaussian.covariance(gaussian),
    })
    const { mean, variance, matrix } = Belief.mapDraws(belief, momentsOf, { latent: true })
    const [draws, values] = mean.shape
    const columns = [mean, variance, Tensor.broadcast(belief.noise ?? 0, mean.shape)]
    return Tensor.reshape(Tensor.concat([Tensor.stack(columns, 2), matrix], 2), [
      draws * values,
      leading.covariance + values,
    ])
  }

/** The rows of a table, for each draw. */
export const drawsOf = ({ values, width }: Pick<Reading, 'values' | 'width'>): Float64Array[][] => {
  const size = width - leading.covariance
  return range(values.length / width / size).map((draw) =>
    range(size).map((row) => values.subarray((draw * size + row) * width, (draw * size + row + 1) * width)),
  )
}

/** The table of some of the `count` queries. */
export const pickQueries = (reading: Reading, chosen: readonly number[], count: number): Float64Array => {
  const outputs = (reading.width - leading.covariance) / count
  const places = chosen.flatMap((query) => range(outputs).map((output) => query * outputs + output))
  const columns = [...range(leading.covariance), ...places.map((place) => leading.covariance + place)]
  return joined(drawsOf(reading).flatMap((rows) => places.map((place) => columns.map((column) => rows[place][column]))))
}
