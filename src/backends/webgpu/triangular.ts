import { range, sizeOf } from '../../../dsl/tensor/shape.js'
import { locate, type Matrices, partOf, type Span, transposeOf, upsideDown } from './matrices.js'
import { printProduct } from './product.js'
import { type Dispatch, Shader } from './shader.js'

/** One workgroup holds a triangle of this size. A smaller matrix is one block, and a batch of them one dispatch. */
const blockSize = 64
const triangleSize = (blockSize * (blockSize + 1)) / 2

const packed = (row: string, column: string): string => `lower[(${row}) * (${row} + 1) / 2 + ${column}]`

const blocksOf = (size: number): Span[] =>
  range(Math.ceil(size / blockSize)).map((block) => [block * blockSize, Math.min(size, (block + 1) * blockSize)])

/**
 * Factorises a block, with a thread for each row. All threads work out each pivot, and so all know of a failure without
 * a NaN to tell them. The flag of the matrix at `flags` is then 0, and so is the block.
 */
const factorBlock = (block: Matrices, flags: number, isFirst: boolean): Dispatch => {
  const shader = new Shader()
  const { declaration, at } = locate(shader, 'block', block)
  const flag = `memory[${shader.given(flags)} + member]`
  return shader.launch(
    { groups: sizeOf(block.batch), threads: blockSize, shared: { lower: triangleSize } },
    `let member = group;
    let size = ${shader.given(block.rows)};
    ${declaration}
    for (var row = thread; row < size; row++) { ${packed('row', 'thread')} = ${at('row', 'thread')}; }
    var sound = true;
    var ownRoot = 0f;
    for (var column = 0u; column < size; column++) {
      workgroupBarrier();
      let row = clamp(thread, column, size - 1);
      var pivot = ${packed('column', 'column')};
      var rest = 0f;
      for (var k = 0u; k < column; k++) {
        let entry = ${packed('column', 'k')};
        pivot -= entry * entry;
        rest += entry * ${packed('row', 'k')};
      }
      sound = sound && isFinite(pivot) && pivot > 0;
      let root = sqrt(select(1, pivot, sound));
      if (thread == column) { ownRoot = root; }
      if (thread > column && thread < size) { ${packed('row', 'column')} = (${packed('row', 'column')} - rest) / root; }
    }
    workgroupBarrier();
    for (var row = 0u; row < size && thread < size; row++) {
      var entry = select(0, ownRoot, row == thread);
      if (row > thread) { entry = ${packed('row', 'thread')}; }
      ${at('row', 'thread')} = select(0, entry, sound);
    }
    if (thread == 0 && (!sound || ${shader.flag(isFirst)})) { ${flag} = f32(sound); }`,
  )
}

/** right ← L⁻¹·right for one block L, with a thread for each column. */
const substitute = (factor: Matrices, right: Matrices): Dispatch => {
  const shader = new Shader()
  const [inFactor, inRight] = [locate(shader, 'factor', factor), locate(shader, 'right', right)]
  const strips = Math.ceil(right.columns / blockSize)
  return shader.launch(
    { groups: sizeOf(right.batch) * strips, threads: blockSize, shared: { lower: triangleSize } },
    `let strips = ${shader.given(strips)};
    let member = group / strips;
    let column = group % strips * ${blockSize} + thread;
    let size = ${shader.given(factor.rows)};
    ${inFactor.declaration}
    ${inRight.declaration}
    for (var row = thread; row < size; row++) { ${packed('row', 'thread')} = ${inFactor.at('row', 'thread')}; }
    workgroupBarrier();
    if (column >= ${shader.given(right.columns)}) { return; }
    var solved: array<f32, ${blockSize}>;
    for (var row = 0u; row < size; row++) {
      var rest = ${inRight.at('row', 'column')};
      for (var k = 0u; k < row; k++) { rest -= ${packed('row', 'k')} * solved[k]; }
      solved[row] = rest / ${packed('row', 'row')};
      ${inRight.at('row', 'column')} = solved[row];
    }`,
  )
}

/** Runs a statement for each entry of a batch of square matrices. */
const forEntries = (
  matrices: Matrices,
  write: (at: (row: string, column: string) => string, shader: Shader) => string,
): Dispatch => {
  const shader = new Shader()
  const { declaration, at } = locate(shader, 'matrix', matrices)
  return shader.forEach(
    sizeOf(matrices.batch) * matrices.rows ** 2,
    `let size = ${shader.given(matrices.rows)};
    let column = item % size;
    let row = item / size % size;
    let member = item / (size * size);
    ${declaration}
    ${write(at, shader)}`,
  )
}

const subtracting = (left: Matrices, right: Matrices, result: Matrices, lowerOnly?: boolean): Dispatch[] =>
  result.rows > 0 ? [printProduct({ left, right, result, subtract: true, lowerOnly })] : []

/**
 * In place, for each block: L₁₁ = chol(A₁₁), L₂₁ᵀ = L₁₁⁻¹ A₂₁ᵀ and A₂₂ −= L₂₁ L₂₁ᵀ. A matrix that fails becomes zeros.
 * It needs one number for each matrix at `flags`.
 */
export const factorise = (matrices: Matrices, flags: number): Dispatch[] => {
  const size = matrices.rows
  const steps = blocksOf(size).flatMap((block) => {
    const rest = [block[1], size] as const
    const [corner, below] = [partOf(matrices, block, block), partOf(matrices, rest, block)]
    return [
      factorBlock(corner, flags, block[0] === 0),
      ...(below.rows > 0 ? [substitute(corner, transposeOf(below))] : []),
      ...subtracting(below, transposeOf(below), partOf(matrices, rest, rest), true),
    ]
  })
  if (size <= blockSize) return steps
  const finish = forEntries(
    matrices,
    (at, shader) => `if (column > row || memory[${shader.given(flags)} + member] == 0) { ${at('row', 'column')} = 0; }`,
  )
  return [...steps, finish]
}

/** right ← L⁻¹·right. If the right side `isLower`, the zeros above its diagonal are skipped. */
const solveForward = (factor: Matrices, right: Matrices, isLower: boolean): Dispatch[] =>
  blocksOf(factor.rows).flatMap((block) => {
    const [rest, columns]: Span[] = [
      [block[1], factor.rows],
      [0, isLower ? block[1] : right.columns],
    ]
    const solved = partOf(right, block, columns)
    return [
      substitute(partOf(factor, block, block), solved),
      ...subtracting(partOf(factor, rest, block), solved, partOf(right, rest, columns)),
    ]
  })

/** right ← L⁻ᵀ·right, or only the blocks of that on and below the diagonal. */
const solveBackward = (factor: Matrices, right: Matrices, lowerOnly: boolean): Dispatch[] =>
  blocksOf(factor.rows)
    .reverse()
    .flatMap((block) => {
      const rest = [0, block[0]] as const
      const [own, earlier] = block.toReversed().map((end): Span => [0, lowerOnly ? end : right.columns])
      // Lᵀ with its rows and columns in reverse order is lower triangular again.
      const reversed = upsideDown(transposeOf(upsideDown(partOf(factor, block, block))))
      const beside = transposeOf(partOf(factor, block, rest))
      return [
        substitute(reversed, upsideDown(partOf(right, block, own))),
        ...subtracting(beside, partOf(right, block, earlier), partOf(right, rest, earlier), lowerOnly),
      ]
    })

export const solve = (factor: Matrices, right: Matrices, transposed: boolean): Dispatch[] =>
  (transposed ? solveBackward : solveForward)(factor, right, false)

/** Turns an identity into (L·Lᵀ)⁻¹ = L⁻ᵀ·L⁻¹, in 2n³/3 operations. */
export const invert = (factor: Matrices, identity: Matrices): Dispatch[] => [
  ...solveForward(factor, identity, true),
  ...solveBackward(factor, identity, true),
  forEntries(identity, (at) => `if (column > row) { ${at('row', 'column')} = ${at('column', 'row')}; }`),
]
