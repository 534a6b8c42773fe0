/** The scalar functions that a module calls for arguments too large to handle inline. */
export const mathImports = { math: { sin: Math.sin, cos: Math.cos } } as const

/** The declarations of `mathImports`, to be placed first in a module. */
export const mathImportsText: string = Object.keys(mathImports.math)
  .map((name) => `(import "math" "${name}" (func $math_${name} (param f64) (result f64)))`)
  .join('\n')
