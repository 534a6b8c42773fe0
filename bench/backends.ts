/** The options of `cpu` in each of its columns. */
export const cpuColumns = {
  default: {},
  native: { blas: false, native: true },
  wasm: { blas: false },
} as const

export type Column = keyof typeof cpuColumns | 'tensorflow'
