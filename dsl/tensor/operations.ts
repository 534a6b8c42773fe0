// The public operations other than `grad`, whose rules are written in them.
export { stopGradient, withGradient } from './annotation.js'
export { constant, eye, iota, zeros } from './creation.js'
export {
  abs,
  add,
  atan,
  cos,
  div,
  equal,
  erfc,
  exp,
  expm1,
  floor,
  less,
  lessEqual,
  log,
  log1p,
  logGamma,
  maximum,
  minimum,
  mul,
  neg,
  pow,
  relu,
  safeSqrt,
  sigmoid,
  sin,
  softplus,
  sqrt,
  square,
  sub,
  tanh,
  where,
} from './elementwise.js'
export { factorize } from './factorize.js'
export { gather, scatterAdd, windows } from './indexing.js'
export { cholesky, choleskyInverse, diagonalMatrix, lowerTriangle, matmul, solveTriangular } from './linear-algebra.js'
export { at, broadcast, concat, diagonal, expandDims, moveAxis, reshape, slice, stack, transpose } from './movement.js'
export { dot, logSumExp, max, mean, min, softmax, sum } from './reduction.js'
export { scan } from './scan.js'
export { vmap } from './vmap.js'
