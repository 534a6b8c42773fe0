// A fold such as `kernels.reduce((a, b) => Kernel.sum(a, b))` nests as deep as it is long, and a definition calls its inner
// parts recursively. So long folds of an associative combinator are flattened, and any other nesting has a limit.
import { failure } from '../errors.js'
import type { Args, Component, Definition } from './component.js'

/** The deepest nesting of parts that is sure to fit on the call stack. */
export const mostDepth = 1100

/** A fold of up to this many terms keeps its nesting, and so the paths that name its parameters. */
const mostNestedTerms = 1024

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

/** The arguments that a new component keeps: flat, if they end a long fold. */
export const shallow = (definition: Definition<unknown>, args: Args): Args => {
  const { foldDepth, foldTerms } = nestingOf(definition, args)
  const long = foldTerms > mostNestedTerms && foldTerms <= mostFlatTerms
  return long && foldDepth > flatteningDepth ? flattened(definition, args) : args
}

export const nestingRemedy = 'Give many parts to one combinator, as in Kernel.sum(...kernels), in place of nesting them'

export const requireShallow = ({ role, nesting: { depth } }: Component): void => {
  if (depth <= mostDepth) return
  const problem = `its parts are nested ${depth} deep, and the limit is ${mostDepth}`
  throw failure('ModelError', { place: role, problem, remedy: nestingRemedy })
}
