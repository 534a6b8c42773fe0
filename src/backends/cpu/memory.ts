const pageBytes = 2 ** 16

/** The least multiple of `unit` that is at least `count`. */
export const roundUp = (count: number, unit: number): number => unit * Math.ceil(count / unit)

/** The memory of the program that was disposed last. Only the garbage collector frees one, and it may take its time. */
let spare: WeakRef<WebAssembly.Memory> | undefined

/** A memory that cannot grow, and so never moves. */
export const newMemory = (bytes: number, shared: boolean = false): WebAssembly.Memory => {
  const pages = Math.ceil(bytes / pageBytes)
  return new WebAssembly.Memory({ initial: pages, maximum: pages, shared })
}

export const release = (memory: WebAssembly.Memory): void => void (spare = new WeakRef(memory))

/** A memory of at least this many bytes. It is the spare one, with any contents, if that is not far too large. */
export const memoryOf = (bytes: number, shared: boolean): { memory: WebAssembly.Memory; isZeroed: boolean } => {
  const used = spare?.deref()
  if (
    used &&
    used.buffer instanceof ArrayBuffer !== shared &&
    bytes <= used.buffer.byteLength &&
    used.buffer.byteLength <= 4 * bytes
  ) {
    spare = undefined
    return { memory: used, isZeroed: false }
  }
  return { memory: newMemory(bytes, shared), isZeroed: true }
}
