import { elementwise } from '../../../dsl/tensor/elementwise.js'
import * as T from '../../../dsl/tensor/index.js'
import type { Elementwise, Tensor } from '../../../dsl/tensor/node.js'
import type { Shape } from '../../../dsl/tensor/shape.js'
import { scanCases } from './scan-cases.support.js'

export interface Case {
  readonly shapes: readonly Shape[]
  readonly build: (...inputs: Tensor[]) => Tensor | Tensor[]
  /** False for the one primitive that has no gradient rule. */
  readonly differentiable?: boolean
}

const of = (shapes: readonly Shape[], build: Case['build']): Case => ({ shapes, build })

/** 35 elements leave a tail after the whole vectors in both precisions. */
const unary = (apply: Elementwise, scale = 3, shift = 0): Case =>
  of([[5, 7]], (x) => elementwise(apply, T.add(T.mul(x, scale), shift)))
const binary = (apply: Elementwise): Case =>
  of(
    [
      [3, 1, 7],
      [5, 1],
    ],
    (x, y) => elementwise(apply, x, y),
  )

/** The type makes a new elementwise primitive fail to compile until it has a case. */
const elementwiseCases: Record<Elementwise, Case> = {
  neg: unary('neg'),
  abs: unary('abs'),
  square: unary('square'),
  sqrt: unary('sqrt', 2, 2.5),
  floor: unary('floor', 4),
  exp: unary('exp'),
  expm1: unary('expm1'),
  log: unary('log', 2, 2.5),
  log1p: unary('log1p', 2, 1.5),
  tanh: unary('tanh'),
  sin: unary('sin', 8),
  cos: unary('cos', 8),
  atan: unary('atan'),
  erfc: unary('erfc'),
  logGamma: unary('logGamma', 4, 4.5),
  digamma: { ...unary('digamma', 4, 4.5), differentiable: false },
  add: binary('add'),
  sub: binary('sub'),
  mul: binary('mul'),
  div: of(
    [
      [3, 1, 7],
      [5, 1],
    ],
    (x, y) => T.div(x, T.add(y, 2)),
  ),
  maximum: binary('maximum'),
  minimum: binary('minimum'),
  less: binary('less'),
  lessEqual: of([[5, 7]], (x) => T.lessEqual(T.floor(T.mul(x, 2)), 0)),
  equal: of([[5, 7]], (x) => T.equal(T.floor(T.mul(x, 2)), 0)),
  where: of([[5, 7], [7], []], (x, y, z) => [
    T.where(T.less(x, 0), y, z),
    T.where(T.floor(x), 0, y),
    T.where(T.less(y, 0), x, 0),
    T.where(T.less(x, 0), z, 2),
  ]),
  random: of([[]], (x) => T.add(x, elementwise('random', 7, 2 ** 24 - 1, T.reshape(T.iota(5), [5, 1]), T.iota(7)))),
}

/** X·Xᵀ/n + I, whose condition number is below 3. */
export const positiveDefinite = (x: Tensor): Tensor => {
  const [size] = x.shape.slice(-1)
  return T.add(T.div(T.matmul(x, T.transpose(x)), size), T.eye(size))
}

/** A well-conditioned lower triangle, with numbers above it that must not be read. */
const triangle = (x: Tensor): Tensor => {
  const [size] = x.shape.slice(-1)
  return T.add(T.div(x, size), T.mul(2, T.eye(size)))
}

const positions = T.constant([
  [2, 0, 2],
  [-5, 1, 99],
])
const pairs = (x: Tensor, y: Tensor): Tensor => T.sub(T.expandDims(x, 1), y)

/** Every primitive, in the shapes and layouts that take different paths through the compiler and the backends. */
export const cases: Readonly<Record<string, Case>> = {
  ...elementwiseCases,
  ...scanCases(T.scan),
  'one number': of([[]], (x) => T.exp(x)),
  'results that are inputs, constants and each other': of([[3]], (x) => [
    x,
    x,
    T.constant([1, 2]),
    T.constant(3),
    T.zeros([2, 2]),
    T.iota(5),
    T.eye(3),
  ]),
  composites: of([[4, 5]], (x) => [
    T.sigmoid(x),
    T.softplus(x),
    T.relu(x),
    T.safeSqrt(T.add(x, 1.5)),
    T.pow(x, 5),
    T.pow(T.add(x, 2), x),
    T.softmax(x),
    T.logSumExp(x, 0),
    T.mean(x, 1),
  ]),
  sum: of([[3, 17, 11]], (x) => [T.sum(x), T.sum(x, 0), T.sum(x, 1), T.sum(x, 2), T.sum(x, [0, 2])]),
  'a long sum': of([[70, 67]], (x) => T.sum(T.square(x))),
  max: of([[3, 17, 11]], (x) => [T.max(x), T.max(x, 0), T.max(x, 1), T.min(x, 2), T.max(T.sub(x, 5), [0, 2])]),
  'a short reduction of pairs': of(
    [
      [13, 3],
      [11, 3],
    ],
    (x, y) => [T.exp(T.neg(T.sum(T.square(pairs(x, y)), 2))), T.max(pairs(x, y), 2)],
  ),
  'a long reduction of pairs': of(
    [
      [5, 21],
      [6, 21],
    ],
    (x, y) => T.tanh(T.mean(T.sin(pairs(x, y)), 2)),
  ),
  reshape: of([[4, 6]], (x) => [
    T.exp(T.reshape(T.tanh(x), [3, 8])),
    T.reshape(T.transpose(x), [2, 12]),
    T.reshape(x, [1, 4, 1, 6]),
  ]),
  broadcast: of([[3, 1]], (x) => [
    T.broadcast(x, [2, 3, 5]),
    T.sum(T.broadcast(x, [3, 4]), 1),
    T.reshape(T.broadcast(x, [3, 2]), [6]),
  ]),
  transpose: of(
    [
      [3, 4, 5],
      [6, 6],
    ],
    (x, y) => [
      T.transpose(x, [2, 0, 1]),
      T.transpose(T.transpose(x, [1, 2, 0])),
      T.add(T.exp(y), T.transpose(T.exp(y))),
    ],
  ),
  'many axes': of(
    [
      [2, 1, 3, 1, 2, 1, 2],
      [2, 1, 2, 1, 3, 1],
    ],
    (x, y) => T.sum(T.transpose(T.mul(x, y), [6, 0, 5, 1, 4, 2, 3]), [1, 3]),
  ),
  slice: of([[5, 9]], (x) => [
    T.slice(x, 1, 4),
    T.slice(x, 2, 9, 1),
    T.sub(T.slice(T.exp(x), 1, 9, 1), T.slice(T.exp(x), 0, 8, 1)),
    T.at(x, 3, 1),
  ]),
  diagonal: of([[2, 5, 5], [5]], (x, y) => [T.diagonal(T.exp(x)), T.diagonalMatrix(y), T.lowerTriangle(x)]),
  concat: of(
    [
      [3, 5],
      [3, 2],
    ],
    (x, y) => [T.exp(T.concat([x, T.sin(y), x], 1)), T.concat([x, T.neg(x)]), T.stack([y, y], 2)],
  ),
  gather: of(
    [
      [3, 4],
      [3, 4, 3],
    ],
    (x, y) => [T.gather(x, positions), T.gather(x, positions, 1), T.gather(y, positions, 1), T.gather(x, 1)],
  ),
  scatterAdd: of(
    [
      [2, 3, 4],
      [5, 2, 3],
    ],
    (x, y) => [T.scatterAdd(x, positions, 4), T.scatterAdd(y, positions, 3, 1)],
  ),
  windows: of([[2, 9]], (x) => T.max(T.windows(x, { size: 3, stride: 2, axis: 1 }), 2)),
  matmul: of(
    [
      [9, 7],
      [7, 11],
    ],
    (x, y) => [T.matmul(x, y), T.matmul(T.transpose(y), T.transpose(x)), T.matmul(x, T.transpose(x))],
  ),
  'matmul of large matrices': of(
    [
      [70, 45],
      [66, 45],
    ],
    (x, y) => T.matmul(x, T.transpose(y)),
  ),
  'matmul of views': of([[6, 4, 8], [8]], (x, y) => [
    T.matmul(T.transpose(x, [1, 0, 2]), T.broadcast(y, [8, 8])),
    T.matmul(T.slice(x, 1, 5, 2), T.slice(x, 2, 7, 2)),
  ]),
  'matmul of batches': of(
    [
      [2, 1, 3, 4],
      [3, 4, 5],
      [5, 4],
    ],
    (x, y, z) => [T.matmul(x, y), T.matmul(z, y), T.matmul(y, z)],
  ),
  'matmul of vectors': of([[19], [19, 5], [3, 19, 1]], (x, y, z) => [
    T.matmul(x, y),
    T.matmul(T.transpose(y), x),
    T.matmul(x, x),
    T.matmul(T.transpose(y), z),
    T.matmul(z, T.transpose(z)),
  ]),
  cholesky: of(
    [
      [3, 6, 6],
      [1, 1],
    ],
    (x, y) => [x, y].map((part) => T.cholesky(positiveDefinite(part))),
  ),
  'cholesky of a large matrix that is read again': of([[70, 70]], (x) =>
    T.add(T.cholesky(positiveDefinite(x)), positiveDefinite(x)),
  ),
  solve: of(
    [
      [2, 6, 6],
      [2, 6, 3],
    ],
    (x, y) => [T.solveTriangular(triangle(x), y), T.solveTriangular(triangle(x), y, { transposed: true })],
  ),
  'solve with a shared factor': of([[6, 6], [3, 6, 2], [6]], (x, y, z) =>
    [y, z, triangle(x)].map((right) => T.solveTriangular(triangle(x), right)),
  ),
  'solve with a large factor': of(
    [
      [70, 70],
      [70, 37],
    ],
    (x, y) => T.solveTriangular(triangle(x), T.solveTriangular(triangle(x), y), { transposed: true }),
  ),
  choleskyInverse: of([[2, 5, 5]], (x) => T.choleskyInverse(triangle(x))),
  'choleskyInverse of a large factor': of([[70, 70]], (x) => T.choleskyInverse(triangle(x))),
  'a custom gradient': of([[5]], (x) =>
    T.withGradient(T.stopGradient(T.sin(x)), {
      inputs: [x],
      saved: [x],
      rule: (gradient, [saved]) => [T.mul(gradient, T.cos(saved))],
    }),
  ),
  'empty tensors': of(
    [
      [0, 3],
      [3, 2],
    ],
    (x, y) => [
      x,
      T.exp(x),
      T.sum(x, 0),
      T.matmul(x, y),
      T.matmul(T.transpose(x), x),
      T.concat([x, T.transpose(y)]),
      T.cholesky(T.matmul(x, T.transpose(x))),
    ],
  ),
}
