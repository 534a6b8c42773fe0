import { epsilonInput, jitterInput } from '../../dsl/tensor/factorize.js'
import { seedInput } from '../../dsl/tensor/random.js'
import {
  annotate,
  apply,
  constant,
  emit,
  identity,
  literal,
  placeholder,
  type Value,
} from '../backends/tensorflow/graph.js'
import { encodeSavedModel } from '../backends/tensorflow/saved-model.js'
import { translate } from '../backends/tensorflow/translate.js'
import { guardsOf } from '../compiler/guards.js'
import { simplify } from '../compiler/simplify.js'
import { machineEpsilon, type Precision } from '../precision.js'
import { pointsInput, type Serving } from '../prediction/serving.js'
import type { Environment, Jitter } from '../runtime/session.js'
import { overRows } from './row-loop.js'

const requireFactorized = (sound: Value, matrix: string, precision: Precision): Value => {
  const holds: Value = { ...apply('Equal', [sound, constant(precision, 1)], []), type: 'bool' }
  const message = literal('string', [], `${matrix}: it is not positive definite, with the jitter chosen at export`)
  const check = emit({ op: 'Assert', inputs: [holds, message], attributes: { T: { types: ['string'] } } }, 'bool', [])
  // An assertion has no output, and only an output can enter the loop.
  return annotate(identity(sound), { after: [check] })
}

/**
 * A SavedModel whose only input is the points, of any number. A server cannot try again with more jitter,
 * so a failed factorisation fails the request, and so does a result that is not finite.
 */
export const servingModel = (
  { x, outputs, feeds }: Serving,
  { precision, seed }: Pick<Environment, 'precision' | 'seed'>,
  jitter: readonly Jitter[],
): Uint8Array => {
  const guards = guardsOf(Object.values(outputs))
  const numbers: (readonly [string, Float64Array])[] = [
    [epsilonInput, Float64Array.of(machineEpsilon[precision])],
    [seedInput, Float64Array.of(seed)],
    ...guards.map(({ matrix }): [string, Float64Array] => [
      jitterInput(matrix),
      Float64Array.of(jitter.find((needed) => needed.matrix === matrix)?.relative ?? 0),
    ]),
    ...feeds,
  ]
  const simple = (tensors: Serving['outputs']): Serving['outputs'] =>
    simplify({ precision, outputs: tensors, updates: {} }).outputs
  const results = simple(outputs)
  const flags = simple(Object.fromEntries(guards.map(({ matrix, sound }) => [matrix, sound])))

  const points = placeholder('x', precision, x.shape.with(0, -1))
  // A placeholder's shape is not checked against what is fed, and one column would be stretched to meet the others.
  const checked = apply('EnsureShape', [points], points.shape, { shape: { shape: points.shape } })
  const stacked = overRows(checked, x.shape[0], (chunk) => {
    const inputs = new Map(numbers.map(([name, data]) => [name, constant(precision, data)])).set(pointsInput, chunk)
    const valueOf = translate([results, flags].flatMap(Object.values), { precision, inputs, xla: false })
    const after = Object.entries(flags).map(([matrix, sound]) => requireFactorized(valueOf(sound), matrix, precision))
    return Object.entries(results).map(([name, tensor]) =>
      annotate(apply('CheckNumerics', [valueOf(tensor)], tensor.shape, { message: `the predicted ${name}` }), {
        after,
      }),
    )
  })
  // A signature takes any name, and a node does not.
  const named = Object.fromEntries(
    Object.keys(results).map((name, place) => [name, annotate(identity(stacked[place]), { name: `outputs/${place}` })]),
  )
  const signatures = { serving_default: { inputs: { x: points }, outputs: named } }
  return encodeSavedModel(Object.values(named), { onHost: false, xla: false }, signatures)
}
