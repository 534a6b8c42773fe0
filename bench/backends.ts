import type { CpuOptions } from 'stochos'

/** The options of `cpu` in each of its columns. */
export const cpuColumns = {
  default: {},
  native: { blas: false, native: true },
  blas: { native: false },
  wasm: { blas: false },
} as const satisfies Record<string, CpuOptions>

export type Column = keyof typeof cpuColumns | 'tensorflow'
