// What rounding can explain. A tolerance has two parts: one from the size of the values, and one from their conditioning.
import type { Precision } from 'stochos'
import { type Case, withInputs } from './case.js'
import { allFinite, difference, hashed, largest, mapRecord, mapTable } from './numbers.js'

const epsilonOf: Readonly<Record<Precision, number>> = { float64: 2 ** -52, float32: 2 ** -23 }

/** Near the least normal number, below which a backend may flush a result to 0. */
const underflowOf: Readonly<Record<Precision, number>> = { float64: 2 ** -1000, float32: 2 ** -110 }

/** A well-conditioned value ends a chain of up to 64 operations, each good to 4 units in the last place. */
const unitsLost = 256

/** The most units in the last place by which an input or a parameter is nudged. */
const unitsNudged = 64

/** One nudge is one sample of the rounding error, and may be a small one. */
const margin = 8

/** Labels, counts and masks are exact. */
const exactTables = ['y', 'mask', 'contextMask']

const bits = new Float64Array(1)
const words = new Int32Array(bits.buffer)

/** Like rounding, a nudge depends on the value alone, so that equal numbers stay equal. It is never towards 0. */
const nudge = (value: number, trial: number, size: number, reach: number): number => {
  bits[0] = value
  return value + (value < 0 ? -1 : 1) * (Math.abs(value) + reach) * size * hashed(words[0] + trial, words[1])
}

const nudged = (one: Case, trial: number, precision: Precision, reach: number): Case => {
  const size = unitsNudged * epsilonOf[precision]
  return {
    ...one,
    inputs: mapRecord(one.inputs, (table, name) =>
      exactTables.includes(name) ? table : mapTable(table, (value) => nudge(value, trial, size, reach)),
    ),
    parameters: mapRecord(one.parameters, (values, name) => {
      const [lower, upper] = one.declared[name].range
      return values.map((value) => Math.min(upper, Math.max(lower, nudge(value, trial, size, 0))))
    }),
  }
}

/** Some values, and the same again from inputs and parameters that differ in their last digits. */
export interface Measurement {
  readonly values: Float64Array
  again(trial: number, precision: Precision): Promise<Float64Array>
  /** The same with each coordinate of the points moved by up to a distance, if there are points. */
  readonly displaced?: (distance: number) => Promise<Float64Array>
}

export type Read = (one: Case) => Promise<Float64Array>

/** `reach` is added to the magnitude of each input, for a law that moves the points that far. */
export const measure = async (read: Read, one: Case, reach: number = 0): Promise<Measurement> => ({
  values: await read(one),
  again: (trial, precision) => read(nudged(one, trial, precision, reach)),
  displaced:
    one.inputs.x &&
    ((distance) =>
      read(withInputs(one, { x: mapTable(one.inputs.x, (at) => nudge(at, 0, distance / (Math.abs(at) + 1), 1)) }))),
})

/** How far the points go to show the size of terms that cancel where they are. */
const lookouts = [1, 64]

/**
 * A difference of nearly equal terms, such as 1 − exp(−x²) near 0, moves in steps of the terms' last digit, and a nudge is
 * too short to reach the next step. So the points go ever farther, until each value first moves. A step counts if it is
 * within the rounding of the values nearby; a larger one is a jump of the function itself.
 */
const roundingStep = async (
  error: number,
  { values, displaced }: Measurement,
  precision: Precision,
): Promise<number> => {
  if (!displaced || !allFinite(values)) return 0
  let nearby = 0
  for (const distance of lookouts)
    nearby = Math.max(nearby, largest((await displaced(distance)).filter(Number.isFinite)))
  const limit = unitsLost * epsilonOf[precision] * nearby
  if (error > margin * limit) return 0
  const steps = new Float64Array(values.length)
  for (let distance = epsilonOf[precision]; distance <= 1 && steps.includes(0); distance *= 2) {
    for (const [place, move] of difference(await displaced(distance), values).entries()) steps[place] ||= Math.abs(move)
  }
  return largest(steps.filter((step) => step <= limit))
}

/**
 * The error that rounding can put into one value. It is 256ε times the largest of them, plus 8 times the most that a nudge
 * moves any, or the step in which they move. Nudges are made only while the tolerance is below `error`, so a case that plainly holds costs none.
 */
export const toleranceFor = async (
  error: number,
  measurements: readonly Measurement[],
  precision: Precision,
): Promise<number> => {
  const scale = Math.max(...measurements.map(({ values }) => largest(values)).filter(Number.isFinite), 0)
  const floor = unitsLost * epsilonOf[precision] * scale + underflowOf[precision]
  // A small error may be one flipped last bit, magnified, and a few nudges may not flip it. A large one moves with each.
  const trials = error < 2 ** -16 * scale ? 24 : 4
  let movement = 0
  for (let trial = 0; trial < trials && floor + margin * movement < error; trial++) {
    for (const { values, again } of measurements.filter((one) => allFinite(one.values))) {
      const moved = largest(difference(await again(trial, precision), values))
      movement = Math.max(movement, Number.isNaN(moved) ? Infinity : moved)
    }
  }
  for (const measurement of measurements) {
    if (floor + margin * movement < error)
      movement = Math.max(movement, await roundingStep(error, measurement, precision))
  }
  return floor + margin * movement
}
