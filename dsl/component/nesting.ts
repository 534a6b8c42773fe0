// A fold such as `kernels.reduce((a, b) => Kernel.sum(a, b))` nests as deep as it is long, and a definition calls its inner
// parts recursively. So long folds of an associative combinator are flattened. Any other nesting is limited by the call stack.
import { failure, isStochosError } from '../errors.js'
import type { Args, Component, Definition } from './component.js'

/** Nesting up to this depth fits on any call stack, so an overflow there has another cause. */
const safeDepth = 256

/** A fold of up to this many terms keeps its nesting, and so the paths that name its parameters. */
const mostNestedTerms = 2048

/** A fold that holds its links twice can have 2^depth terms. Past this many it is left as it is. */
const mostFlatTerms = 2 ** 20

/** A longer fold is flattened each time that it gets this deep, so that not every step copies all its terms. */
const flatteningDepth = 32

/** How deep a component is. A fold is the chain of one associative combinator from it downwards. */
export interface Nesting {
  readonly depth: number
  readonly foldDepth: number
  readonly foldTerms: number
}

const hasNesting = (value: unknown): value is Component =>
  typeof value === 'object' && value !== null && 'nesting' in value

export const nestingOf = (definition: Definition<unknown>, args: Args): Nesting => {
  let [depth, foldDepth, foldTerms] = [0, 0, 0]
  for (const part of Object.values(args).flat().filter(hasNesting)) {
    const folded = definition.associative !== undefined && part.definition === definition
    depth = Math.max(depth, part.nesting.depth)
    foldDepth = Math.max(foldDepth, folded ? part.nesting.foldDepth : 0)
    foldTerms += folded ? part.nesting.foldTerms : 1
  }
  return { depth: depth + 1, foldDepth: foldDepth + 1, foldTerms }
}

/** The arguments of a fold, with its terms in one list. A link that is `tied` or has faults stays one term. */
export const flattened = (
  definition: Definition<unknown>,
  args: Args,
  tied: ReadonlySet<unknown> = new Set(),
): Args => {
  const key = definition.associative
  if (key === undefined) return args
  const termsOf = (own: Args): readonly Component[] => (own[key] ?? []) as readonly Component[]
  const [terms, pending] = [new Array<Component>(), termsOf(args).toReversed()]
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (next.definition !== definition || next.faults.length > 0 || tied.has(next)) terms.push(next)
    else for (const term of termsOf(next.args).toReversed()) pending.push(term)
  }
  return { ...args, [key]: terms }
}

const flatBeyond =
  (most: { readonly terms: number; readonly depth: number }) =>
  (definition: Definition<unknown>, args: Args): Args => {
    const { foldDepth, foldTerms } = nestingOf(definition, args)
    const long = foldTerms > most.terms && foldTerms <= mostFlatTerms
    return long && foldDepth > most.depth ? flattened(definition, args) : args
  }

/** The arguments that a new component keeps: flat, if they end a long fold. */
export const argsToKeep = flatBeyond({ terms: mostNestedTerms, depth: flatteningDepth })

/** The arguments that a definition receives: flat, if they end a deep fold. This leaves the paths as they are. */
export const argsToBind = flatBeyond({ terms: 0, depth: safeDepth })

export const nestingRemedy = 'Give many parts to one combinator, as in Kernel.sum(...kernels), in place of nesting them'

/** What was thrown in a recursion over a component, or an error with the remedy if its depth overflowed the stack. */
export const explainOverflow = ({ role, nesting }: Component, thrown: unknown): unknown => {
  const cause = isStochosError(thrown) ? thrown.cause : thrown
  const overflowed = cause instanceof Error && /call stack|too much recursion/.test(cause.message)
  if (!overflowed || nesting.depth <= safeDepth) return thrown
  const problem = 'its parts are nested too deep for the call stack'
  return failure('ModelError', { place: role, problem, remedy: nestingRemedy })
}
