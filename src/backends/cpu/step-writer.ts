import { lookup } from '../../../dsl/lookup.js'
import { coalesce } from '../../compiler/coalesce.js'
import { multiplicationsOf } from '../../compiler/costs.js'
import type { Routine, Step } from '../../compiler/plan.js'
import type { Schedule } from '../../compiler/schedule.js'
import type { Instance, Template } from '../../compiler/templates.js'
import type { DenseLibrary } from './dense/routines.js'
import type { FunctionWriter, Integer, PlaceOf } from './function-writer.js'
import { writeIndexing } from './indexing-writer.js'
import { writeLoop } from './loop-writer.js'
import { writeProduct } from './product-writer.js'

type LibraryRoutine = Routine & {
  readonly operation: { readonly kind: 'matmul' | 'solve' | 'cholesky' | 'choleskyInverse' }
}

/** Whether a step is a call of the dense library. Any other gets code of its own, as does a product that neither threads nor a BLAS would take. */
export const usesLibrary = (
  step: Step,
  { smallProduct, blas }: DenseLibrary,
  isAlone: boolean = false,
): step is LibraryRoutine =>
  step.kind === 'routine' &&
  !('axis' in step.operation) &&
  (step.operation.kind !== 'matmul' || (multiplicationsOf(step) > smallProduct && !(isAlone && !blas)))

/** The matrix routines other than `matmul` work in place, and so on a copy if their operand is still needed. */
export const withCopy = (step: Step, { addresses }: Schedule): Step[] => {
  if (step.kind !== 'routine' || step.operation.kind === 'matmul' || 'axis' in step.operation) return [step]
  const [source, { result }] = [step.operands[step.operands.length - 1], step]
  if (lookup(addresses, source.storage) === lookup(addresses, result.storage)) return [step]
  const body = [{ kind: 'load', at: source } as const]
  return [coalesce({ kind: 'loop', extents: result.shape, body, stores: [{ at: result, value: 0 }] }), step]
}

/**
 * Writes a loop, a product or an indexing as a function of its template's parameters. Two more, if it has them, are the
 * first row and the number of rows of a loop below the diagonal.
 */
export const writeStep = (
  code: FunctionWriter,
  { step, parameters, places }: Template,
  library: DenseLibrary,
): void => {
  const placeOf: PlaceOf = (storage) => {
    const { address, parameter } = lookup(places, storage)
    return { address, shift: parameter === undefined ? 0 : code.parameters[parameter] }
  }
  if (step.kind === 'loop') {
    const [start, length] = code.parameters.slice(parameters)
    return writeLoop(code, step, placeOf, length === undefined ? undefined : { start, length })
  }
  const { operation } = step
  if ('axis' in operation) writeIndexing(code, step, operation.axis, placeOf)
  else writeProduct(code, step, placeOf, library)
}

/** A function by name, and the shifts that it is called with. */
export interface StepCall extends Pick<Instance, 'shifts'> {
  readonly name: string
}

/** Writes a function that makes some calls. Its parameter, if it has one, is the block. */
export const writeCalls = (code: FunctionWriter, calls: readonly StepCall[]): void => {
  const [block = 0] = code.parameters
  const starts = new Map<number, Integer>()
  const shiftOf = ({ bytes, blockBytes }: StepCall['shifts'][number]): Integer => {
    if (blockBytes === 0) return bytes
    if (!starts.has(blockBytes)) starts.set(blockBytes, code.integer.multiply(block, blockBytes))
    return code.integer.add(lookup(starts, blockBytes), bytes)
  }
  for (const { name, shifts } of calls) code.call(name, ...shifts.map(shiftOf))
}
