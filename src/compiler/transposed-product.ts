import type { Routine, View } from './plan.js'

const swapped = (values: readonly number[]): number[] => [...values.slice(0, -2), ...values.slice(-2).reverse()]

const transposed = (view: View): View => ({ ...view, shape: swapped(view.shape), strides: swapped(view.strides) })

/**
 * A product must store contiguous rows. One with contiguous columns is written as resultᵀ = rightᵀ·leftᵀ, and one with
 * neither cannot be. It comes before any triangles are known.
 */
export const withContiguousRows = (product: Routine): Routine | undefined => {
  const [rowStride, columnStride] = product.result.strides.slice(-2)
  if (columnStride === 1) return product
  if (rowStride !== 1) return undefined
  return { ...product, operands: product.operands.map(transposed).reverse(), result: transposed(product.result) }
}
