export const cacheLine = 64

/** The first-level cache of nearly every recent core. */
export const nearCacheBytes = 2 ** 15

/** The most terms of a product's sums that one pass takes, and the most rows of one substitution. */
export const blockDepth = 256

/** A packed block of the right side, which stays in the second-level cache. */
export const packedBytes = 2 ** 18 + 2 ** 12

/** The most rows of a matrix that is factorised or inverted without being cut. */
export const leafRows = 72

/** The most bytes in a row of a packed strip or of a substitution's panel. */
const widestRow = 256

/** A leaf's rows and columns, in whole vectors of any width. */
export const leafStride = 80

const reciprocals = blockDepth * widestRow
const leaf = reciprocals + blockDepth * Float64Array.BYTES_PER_ELEMENT

/** Where each buffer starts in a thread's scratch area, in bytes. */
export const offsets = {
  strip: 0,
  reciprocals,
  leaf,
  packed: leaf + leafStride ** 2 * Float64Array.BYTES_PER_ELEMENT,
} as const

/** The working memory of one thread, whatever the sizes of the matrices. The last vector may be read past its panel. */
export const scratchBytes = offsets.packed + packedBytes + widestRow
