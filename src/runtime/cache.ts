import type { Backend, Executable } from '../backends/backend.js'
import { type Program, showProgram } from '../compiler/program.js'

export const cacheLimits = { programs: 32, bytes: 2 ** 29, bytesAfterLastUse: 2 ** 25 } as const

/** A compiled program on loan. Two verbs that run at once never share one. */
export interface Loan {
  readonly executable: Executable
  /** The array last written to each input, so that a large one that has not changed is not copied again. */
  readonly written: Map<string, WeakRef<Float64Array>>
  /** A large program that has done its `lastUse` is not kept, so that the next can have its memory. */
  giveBack(lastUse?: boolean): void
}

/** The idle programs of each backend by their text, least recently used first. */
const caches = new WeakMap<Backend, Map<string, Loan>>()

const evict = (idle: Map<string, Loan>): void => {
  let bytes = [...idle.values()].reduce((total, { executable }) => total + executable.bytes, 0)
  for (const [key, { executable }] of idle) {
    if (idle.size <= cacheLimits.programs && bytes <= cacheLimits.bytes) return
    idle.delete(key)
    bytes -= executable.bytes
    executable.dispose()
  }
}

export const borrow = async (backend: Backend, program: Program, key: string = showProgram(program)): Promise<Loan> => {
  const idle = caches.get(backend) ?? new Map<string, Loan>()
  caches.set(backend, idle)
  const cached = idle.get(key)
  idle.delete(key)
  if (cached && !cached.executable.isSpoilt) return cached
  cached?.executable.dispose()
  const executable = await backend.compile(program)
  const loan: Loan = {
    executable,
    written: new Map(),
    giveBack: (lastUse) => {
      const limit = lastUse ? cacheLimits.bytesAfterLastUse : cacheLimits.bytes
      if (idle.has(key) || executable.bytes > limit) return executable.dispose()
      evict(idle.set(key, loan))
    },
  }
  return loan
}
