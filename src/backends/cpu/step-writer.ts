import { lookup } from '../../../dsl/lookup.js'
import { reductions } from '../../compiler/arithmetic.js'
import { coalesce } from '../../compiler/coalesce.js'
import { multiplicationsOf } from '../../compiler/costs.js'
import { type Loop, readsOf, type Routine, type Step, writesOf } from '../../compiler/plan.js'
import type { Schedule } from '../../compiler/schedule.js'
import type { DenseLibrary } from './dense/routines.js'
import type { FunctionWriter, Integer, PlaceOf } from './function-writer.js'
import { writeIndexing } from './indexing-writer.js'
import { writeLoop } from './loop-writer.js'
import { writeProduct } from './product-writer.js'

type Placement = Pick<Schedule, 'addresses' | 'blockBytes'>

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
export const withCopy = (step: Step, { addresses }: Placement): Step[] => {
  if (step.kind !== 'routine' || step.operation.kind === 'matmul' || 'axis' in step.operation) return [step]
  const [source, { result }] = [step.operands[step.operands.length - 1], step]
  if (lookup(addresses, source.storage) === lookup(addresses, result.storage)) return [step]
  const body = [{ kind: 'load', at: source } as const]
  return [coalesce({ kind: 'loop', extents: result.shape, body, stores: [{ at: result, value: 0 }] }), step]
}

/**
 * Writes a loop, a product or an indexing as a function. Its parameters, if it has any, are the block, and then
 * the first row and the number of rows of a loop below the diagonal.
 */
export const writeStep = (
  code: FunctionWriter,
  step: Loop | Routine,
  { addresses, blockBytes }: Placement,
  library: DenseLibrary,
): void => {
  const [block = 0, start, length] = code.parameters
  const shifts = new Map<number | undefined, Integer>([[undefined, 0]])
  for (const storage of [...readsOf(step), ...writesOf(step)]) {
    const bytes = blockBytes.get(storage)
    if (bytes !== undefined && !shifts.has(bytes)) shifts.set(bytes, code.integer.multiply(block, bytes))
  }
  const placeOf: PlaceOf = (storage) => ({
    address: lookup(addresses, storage),
    shift: lookup(shifts, blockBytes.get(storage)),
  })

  if (step.kind === 'routine') {
    const { operation } = step
    return 'axis' in operation
      ? writeIndexing(code, step, operation.axis, placeOf)
      : writeProduct(code, step, placeOf, library)
  }
  for (const { at, combine, continues } of step.stores) {
    const { address, shift } = placeOf(at.storage)
    if (combine && !continues) code.fill(address, at.storage.size, reductions[combine].identity, shift)
  }
  writeLoop(code, step, placeOf, code.parameters.length > 1 ? { start, length } : undefined)
}
