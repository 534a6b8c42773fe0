import { fuse } from './fuse.js'
import { lower } from './lower.js'
import type { Plan } from './plan.js'
import type { Program } from './program.js'
import { useTriangles } from './triangles.js'

/** From a simplified program to fused loops and routines, for a backend that can visit half of a square. */
export const planFor = (program: Program): Plan => useTriangles(fuse(lower(program)))
