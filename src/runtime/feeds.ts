import { lookup } from '../../dsl/lookup.js'

/** The numbers for a program's inputs, by name. */
export type Feeds = Pick<ReadonlyMap<string, Float64Array>, 'get' | 'keys'> & Iterable<readonly [string, Float64Array]>

/** An array shorter than this may always be filled again. */
const shortLength = 1024
const refillables = new WeakSet<Float64Array>()

/**
 * Marks an array that its maker fills again for each run, once the last has ended or been queued. Fresh memory for
 * every batch would cost more than gathering it.
 */
export const refillable = (data: Float64Array): Float64Array => (refillables.add(data), data)

/** Any other array never changes, and a session knows it by its identity. */
export const mayBeRefilled = (data: Float64Array): boolean => data.length < shortLength || refillables.has(data)

/**
 * Feeds that are made when they are first read. A session reads them only once its program has compiled, so a problem
 * that is too large is refused from its shapes.
 */
export class LazyFeeds implements Feeds {
  private readonly sources = new Map<string, Float64Array | (() => Float64Array)>()

  /** It begins with these `names` of `others`, and reads none of them yet. */
  constructor(others: Feeds = new Map(), names: Iterable<string> = others.keys()) {
    for (const name of names) this.sources.set(name, () => lookup(others, name))
  }

  set(name: string, source: Float64Array | (() => Float64Array)): this {
    this.sources.set(name, source)
    return this
  }

  get(name: string): Float64Array | undefined {
    const source = this.sources.get(name)
    if (typeof source !== 'function') return source
    const data = source()
    this.sources.set(name, data)
    return data
  }

  keys(): MapIterator<string> {
    return this.sources.keys()
  }

  *[Symbol.iterator](): Iterator<readonly [string, Float64Array]> {
    for (const name of this.keys()) yield [name, lookup(this, name)]
  }
}
