import { lookup } from '../../dsl/lookup.js'
import { type Operation, type Tensor, topologicalOrder } from '../../dsl/tensor/node.js'
import { sizeOf } from '../../dsl/tensor/shape.js'

/** The nodes that depend on some inputs. */
export const dependentOn = (roots: readonly Tensor[], inputs: readonly string[]): Set<Tensor> => {
  const dependent = new Set<Tensor>()
  for (const current of topologicalOrder(roots)) {
    const { operation, operands } = current
    const isGiven = operation.kind === 'input' && inputs.includes(operation.name)
    if (isGiven || operands.some((operand) => dependent.has(operand))) dependent.add(current)
  }
  return dependent
}

/** They compute nothing, or have no value of their own. */
const free: ReadonlySet<Operation['kind']> = new Set([
  ...(['input', 'scalar', 'constant', 'iota', 'stopGradient', 'customGradient', 'scan'] as const),
  ...(['reshape', 'broadcast', 'transpose', 'slice', 'diagonal'] as const),
])

/** An elementwise result of this size is worth storing even if its operands are smaller, as those of a random draw are. */
const smallSize = 2 ** 16
/** Less work than this, in numbers made, is not worth a program of its own. */
const leastWork = 2 ** 15

const workOf = ({ operation, shape }: Tensor): number => {
  if (operation.kind === 'scan') return operation.length * operation.results.length
  return free.has(operation.kind) ? 0 : sizeOf(shape)
}

/**
 * The values that some roots need, that do not vary, and that are worth computing once. An elementwise one is left
 * where it would be larger than what it is made from, as a mask over pairs is; and so is every `where` if `keepMasks`,
 * since the compiler proves from it that a matrix is triangular.
 */
export const invariantsOf = (roots: readonly Tensor[], varying: ReadonlySet<Tensor>, keepMasks: boolean): Tensor[] => {
  const nodes = topologicalOrder(roots)
  /** The most numbers in any storage that a node is read from. */
  const stored = new Map<Tensor, number>()
  const worthStoring = new Set<Tensor>()
  for (const current of nodes) {
    const { operation, operands, shape } = current
    const [size, read] = [sizeOf(shape), Math.max(1, ...operands.map((operand) => lookup(stored, operand)))]
    const isLeft =
      operation.kind === 'map' && (size > Math.max(read, smallSize) || (keepMasks && operation.apply === 'where'))
    if (!varying.has(current) && !free.has(operation.kind) && !isLeft) worthStoring.add(current)
    stored.set(current, worthStoring.has(current) || operation.kind === 'input' ? size : read)
  }

  const needed = new Set(roots)
  for (const current of nodes.toReversed()) {
    if (!needed.has(current) || worthStoring.has(current)) continue
    for (const operand of current.operands) needed.add(operand)
  }
  const invariants = nodes.filter((current) => needed.has(current) && worthStoring.has(current))
  const work = topologicalOrder(invariants).reduce((total, current) => total + workOf(current), 0)
  return work < leastWork ? [] : invariants
}
