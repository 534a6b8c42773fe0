import { lookup } from '../../dsl/lookup.js'
import { input, type Tensor, topologicalOrder } from '../../dsl/tensor/node.js'
import { seedInput } from '../../dsl/tensor/random.js'
import type { Backend } from '../backends/backend.js'
import { dependentOn, invariantsOf } from '../compiler/invariants.js'
import { inputsOf, showOperation } from '../compiler/program.js'
import { substitute } from '../compiler/substitute.js'
import type { ModelState } from '../model/state.js'
import { type Feeds, LazyFeeds } from '../runtime/feeds.js'
import { type Environment, type Jitter, type Opener, Session } from '../runtime/session.js'
import { requestFor } from './request.js'

/** A model that has been asked more kinds of question than this forgets them all, which bounds its memory. */
const mostPrograms = 64

/** A traced query. */
export interface QueryGraph<Name extends string> {
  readonly outputs: Readonly<Record<Name, Tensor>>
  readonly feeds: Feeds
  /** The inputs that each call writes. */
  readonly varying: readonly string[]
  readonly rows: number
}

export interface QueryProgram<Name extends string> {
  readonly rows: number
  readonly open: Opener<Name>
}

interface Invariant {
  readonly data: Float64Array
  readonly jitter: readonly Jitter[]
}

/** From this many rows on, a product gains more from a triangle than it costs to mask the matrix again. */
const rowsWorthMasking = 32

/** What one model has worked out on one backend, which lasts as long as the model does. */
class Prepared {
  readonly programs = new Map<string, Promise<QueryProgram<string>>>()
  /** A number for each distinct expression, so that queries of all kinds and sizes share their invariants. */
  private readonly numbers = new Map<string, number>()
  private readonly invariants = new Map<number, Promise<Invariant>>()

  constructor(private readonly state: ModelState) {}

  async prepare<Name extends string>(graph: QueryGraph<Name>, environment: Environment): Promise<QueryProgram<Name>> {
    const roots = Object.values<Tensor>(graph.outputs)
    const tensors = invariantsOf(roots, dependentOn(roots, graph.varying), graph.rows >= rowsWorthMasking)
    const values = await Promise.all(this.valuesOf(tensors, graph, environment))
    const inputs = new Map(tensors.map((tensor, place) => [tensor, input(`invariant ${place}`, tensor.shape)]))
    const feeds = new LazyFeeds(graph.feeds)
    values.forEach(({ data }, place) => feeds.set(`invariant ${place}`, data))
    const outputs = tensors.length > 0 ? substitute(graph.outputs, (tensor) => inputs.get(tensor)) : graph.outputs
    const request = await requestFor({ state: this.state, environment }, outputs, feeds, graph.varying)
    const jitter = [...(request.jitter ?? []), ...new Set(values.flatMap(({ jitter }) => jitter))]
    const read = inputsOf({ precision: environment.precision, outputs: request.outputs, updates: {} })
    const names = [...request.feeds.keys()].filter((name) => read.has(name) && !graph.varying.includes(name))
    const kept = new LazyFeeds(request.feeds, names)
    return { rows: graph.rows, open: Session.opener(environment, { ...request, feeds: kept, jitter }) }
  }

  /** One program computes those that no earlier query has. */
  private valuesOf(
    tensors: readonly Tensor[],
    { feeds }: QueryGraph<string>,
    environment: Environment,
  ): Promise<Invariant>[] {
    const numberOf = this.numbered(tensors, environment)
    // Equal expressions are computed once. A second promise for one would be dropped, and its failure go unhandled.
    const distinct = [...new Map(tensors.map((tensor) => [numberOf(tensor), tensor])).values()]
    const missing = distinct.filter((tensor) => !this.invariants.has(numberOf(tensor)))
    const computing = missing.length > 0 ? this.compute(missing, feeds, environment) : Promise.resolve([])
    missing.forEach((tensor, place) =>
      this.invariants.set(
        numberOf(tensor),
        computing.then((all) => all[place]),
      ),
    )
    const values = tensors.map((tensor) => lookup(this.invariants, numberOf(tensor)))
    computing.catch(() => missing.forEach((tensor) => this.invariants.delete(numberOf(tensor))))
    return values
  }

  private async compute(tensors: readonly Tensor[], feeds: Feeds, environment: Environment): Promise<Invariant[]> {
    const outputs = Object.fromEntries(tensors.map((tensor, place) => [`invariant ${place}`, tensor]))
    const request = await requestFor({ state: this.state, environment }, outputs, feeds)
    // They need not be finite: a mask of −∞ is one.
    return Session.with(environment, request, async (session) => {
      const values = await session.run()
      return Object.keys(outputs).map((name) => ({ data: values[name], jitter: session.jitter }))
    })
  }

  private numbered(roots: readonly Tensor[], { precision, seed }: Environment): (tensor: Tensor) => number {
    const found = new Map<Tensor, number>()
    for (const current of topologicalOrder(roots)) {
      const operands = current.operands.map((operand) => lookup(found, operand))
      const { operation } = current
      // Only draws depend on the query's seed. Weights that have no values come from the model's, if it has one.
      const ownSeed = operation.kind === 'input' && operation.name === seedInput ? seed : (this.state.seed ?? seed)
      const text = `${precision} ${ownSeed} ${showOperation(operation)} [${current.shape}] ${operands}`
      if (!this.numbers.has(text)) this.numbers.set(text, this.numbers.size)
      found.set(current, lookup(this.numbers, text))
    }
    return (tensor) => lookup(found, tensor)
  }
}

const prepared = new WeakMap<ModelState, WeakMap<Backend, Prepared>>()

/**
 * The program for one kind of question to a model, traced at the first asking. What does not depend on the question
 * is computed then too. The `key` must name all that `trace` depends on, besides the model and the environment.
 */
export const programFor = <Name extends string>(
  { state, environment }: { readonly state: ModelState; readonly environment: Environment },
  key: string,
  trace: () => QueryGraph<Name>,
): Promise<QueryProgram<Name>> => {
  const { backend, precision, seed } = environment
  const byBackend = prepared.get(state) ?? new WeakMap<Backend, Prepared>()
  prepared.set(state, byBackend)
  const fullKey = `${precision} ${seed} ${key}`
  const earlier = byBackend.get(backend)
  const known = earlier?.programs.get(fullKey)
  if (known) return known as Promise<QueryProgram<Name>>

  const own = earlier && earlier.programs.size < mostPrograms ? earlier : new Prepared(state)
  const preparing = own.prepare(trace(), environment)
  byBackend.set(backend, own)
  own.programs.set(fullKey, preparing as Promise<QueryProgram<string>>)
  preparing.catch(() => own.programs.delete(fullKey))
  return preparing
}
