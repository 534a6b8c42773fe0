import { sizeOf } from '../../../dsl/tensor/shape.js'
import { choleskySteps, solveSteps, transposedSystem } from '../../compiler/blocked.js'
import { partOf, type Span, transposeOf } from '../../compiler/matrix.js'
import { memoryAt } from './address.js'
import { blockSize, factorBlock, substituteBlock } from './blocks.js'
import { diagonalBlocks, locate, type Matrices } from './matrices.js'
import { printProduct, type Product } from './product.js'
import { type Job, type Round, Shader } from './shader.js'

/** A product of no depth, which only brings the tiles of a result into registers for an epilogue. */
const unchanged = (result: Matrices): Product => ({
  left: { ...result, columns: 0 },
  right: { ...result, rows: 0 },
  result,
  mode: 'subtract',
})

/** Runs a statement for each entry of a batch of square matrices. */
const forEntries = (
  matrices: Matrices,
  write: (at: (row: string, column: string) => string, shader: Shader) => string,
): Job => {
  const shader = new Shader()
  const { declaration, at } = locate(shader, 'matrix', matrices)
  const count = sizeOf(matrices.batch) * matrices.rows ** 2
  return shader.forEach(
    count,
    { kind: 'loops', cost: { flops: 0, numbers: count } },
    `let size = ${shader.given(matrices.rows)};
    let column = item % size;
    let row = item / size % size;
    let member = item / (size * size);
    ${declaration}
    ${write(at, shader)}`,
  )
}

/**
 * In place, for each block: A₂₂ −= L₂₁ L₂₁ᵀ with the block before, during which one workgroup goes on to L₁₁ = chol(A₁₁);
 * and then L₂₁ᵀ = L₁₁⁻¹ A₂₁ᵀ. A matrix that fails becomes zeros. It needs one number for each matrix at `flags`.
 */
export const cholesky = (matrices: Matrices, flags: number): Round[] => {
  const size = matrices.rows
  const jobs = choleskySteps(matrices, blockSize).flatMap(({ update, corner, below }, place) => {
    const factor = printProduct(
      { ...update, mode: 'subtract', tiles: 'lower' },
      factorBlock(corner.rows, flags, place === 0),
    )
    if (below.rows === 0) return [factor]
    return [factor, printProduct(unchanged(transposeOf(below)), substituteBlock(corner, below.rows))]
  })
  const clear = forEntries(
    matrices,
    (at, shader) =>
      `if (column > row || ${memoryAt(flags)}[${shader.given(flags)} + member] == 0) { ${at('row', 'column')} = 0; }`,
  )
  return (size > blockSize ? [...jobs, clear] : jobs).map((job) => [job])
}

/** right ← L⁻¹·right, or L⁻ᵀ·right. Each job takes one solved block from all the rows below it, and solves the next. */
export const solve = (factor: Matrices, right: Matrices, transposed: boolean): Round[] => {
  if (transposed) return solve(...transposedSystem(factor, right), false)
  return solveSteps(factor, right, blockSize).map(({ update, corner }) => [
    printProduct({ ...update, mode: 'subtract' }, substituteBlock(corner, right.columns)),
  ])
}

/** With W₁₁ and W₂₂ the inverses of the diagonal blocks, W₂₁ = −W₂₂·(L₂₁ W₁₁). The bracket is kept above the diagonal. */
const joinInverses = (pairs: Matrices, half: number): [Job, Job] => {
  const [head, tail]: Span[] = [
    [0, half],
    [half, pairs.rows],
  ]
  const [first, second] = [partOf(pairs, head, head), partOf(pairs, tail, tail)]
  const [below, above] = [partOf(pairs, tail, head), partOf(pairs, head, tail)]
  return [
    printProduct({ left: transposeOf(first), leftTriangle: 'upper', right: transposeOf(below), result: above }),
    printProduct({ left: second, leftTriangle: 'lower', right: transposeOf(above), result: below, mode: 'negate' }),
  ]
}

/**
 * Turns L into (L·Lᵀ)⁻¹ = Wᵀ·W in place, in 2n³/3 operations. W = L⁻¹ grows from blocks on the diagonal that double in
 * size, so that all the work is in 2 log₂(n/64) + 2 rounds of large products.
 */
export const choleskyInverse = (matrices: Matrices): Round[] => {
  const rounds: Round[] = [
    diagonalBlocks(matrices, blockSize).map((blocks) =>
      printProduct(unchanged(blocks), substituteBlock(blocks, blocks.columns, true)),
    ),
  ]
  for (let half = blockSize; half < matrices.rows; half *= 2) {
    const joins = diagonalBlocks(matrices, 2 * half).flatMap((pairs) =>
      pairs.rows > half ? [joinInverses(pairs, half)] : [],
    )
    rounds.push(...[0, 1].map((turn) => joins.map((jobs) => jobs[turn])))
  }
  const [left, right] = [transposeOf(matrices), matrices]
  const square = (tiles: Product['tiles']): Round => [
    printProduct({ left, leftTriangle: 'upper', right, rightTriangle: 'lower', result: matrices, tiles }),
  ]
  if (matrices.rows <= blockSize) return [...rounds, square('diagonal')]
  // The tiles above the diagonal read those on it, and so come first.
  const mirror = forEntries(matrices, (at) => `if (column < row) { ${at('row', 'column')} = ${at('column', 'row')}; }`)
  return [...rounds, square('above the diagonal'), square('diagonal'), [mirror]]
}
