import { foldConstants } from './fold-constants.js'
import { fuse } from './fuse.js'
import { chooseLayouts } from './layouts.js'
import { lower } from './lower.js'
import type { Plan } from './plan.js'
import type { Program } from './program.js'
import { mergeReductions, transposeInProducts } from './redirect.js'
import { type Target, typed, webAssembly } from './target.js'
import { useTriangles } from './triangles.js'

/** From a simplified program to one step for each stored node, less those that no backend needs to run. */
export const unfusedPlanFor = (program: Program): Plan =>
  mergeReductions(foldConstants(lower(program), program.precision))

/** From a simplified program to fused loops and routines, for a processor. */
export const planFor = (program: Program, target: Target = webAssembly): Plan => {
  const fused = fuse(transposeInProducts(unfusedPlanFor(program)))
  return useTriangles(chooseLayouts(fused, typed(target, program.precision)))
}
