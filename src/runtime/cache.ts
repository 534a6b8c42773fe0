import type { Backend, Executable } from '../backends/backend.js'
import { type Program, showProgram } from '../compiler/program.js'

export const cacheLimits = { programs: 32, bytes: 2 ** 29, bytesAfterLastUse: 2 ** 25 } as const

/** A compiled program that one caller has acquired from the cache. Two verbs that run at once never share one. */
export interface CacheEntry {
  readonly executable: Executable
  /** The array last written to each input, so that a large one that has not changed is not copied again. */
  readonly written: Map<string, WeakRef<Float64Array>>
  /** After its `lastUse` a large program is not kept, so that the next can have its memory. */
  release(lastUse?: boolean): void
}

/** The idle programs of each backend by their text, least recently used first. */
const caches = new WeakMap<Backend, Map<string, CacheEntry>>()

const evict = (idle: Map<string, CacheEntry>): void => {
  let bytes = [...idle.values()].reduce((total, { executable }) => total + executable.bytes, 0)
  for (const [key, { executable }] of idle) {
    if (idle.size <= cacheLimits.programs && bytes <= cacheLimits.bytes) return
    idle.delete(key)
    bytes -= executable.bytes
    executable.dispose()
  }
}

export const acquire = async (
  backend: Backend,
  program: Program,
  key: string = showProgram(program),
): Promise<CacheEntry> => {
  const idle = caches.get(backend) ?? new Map<string, CacheEntry>()
  caches.set(backend, idle)
  const cached = idle.get(key)
  idle.delete(key)
  if (cached && !cached.executable.isSpoilt) return cached
  cached?.executable.dispose()
  const executable = await backend.compile(program)
  const entry: CacheEntry = {
    executable,
    written: new Map(),
    release: (lastUse) => {
      const limit = lastUse ? cacheLimits.bytesAfterLastUse : cacheLimits.bytes
      if (idle.has(key) || executable.bytes > limit) return executable.dispose()
      evict(idle.set(key, entry))
    },
  }
  return entry
}
