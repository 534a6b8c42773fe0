import type { Precision } from '../../../../precision.js'

/** Kernels are now written for each program. */
export const kernelFunctions = (_: Precision): string => ''
