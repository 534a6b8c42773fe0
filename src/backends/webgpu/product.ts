import { range, type Shape, sizeOf } from '../../../dsl/tensor/shape.js'
import { locate, type Matrices } from './matrices.js'
import { type Dispatch, Shader } from './shader.js'

export interface Product {
  readonly left: Matrices
  readonly right: Matrices
  readonly result: Matrices
  /** Take the product from the result, in place of storing it. */
  readonly subtract?: boolean
  /** Anything may be left above the diagonal of the result. */
  readonly lowerOnly?: boolean
  /** The depth is cut into this many parts, whose products lie one whole result after another. Default 1. */
  readonly slices?: number
}

/** How much of the depth a workgroup holds at a time. */
const tileDepth = 16

/** One side of a tile: its threads, and the entries that each keeps in registers. */
const sideFor = (extent: number): { threads: number; each: number; length: number } => {
  const [threads, each] = extent <= 4 ? [4, 1] : extent <= 16 ? [4, 4] : extent <= 96 ? [8, 4] : [16, 4]
  return { threads, each, length: threads * each }
}

/** The workgroups that a batch of products with this result takes. */
export const tilesIn = (shape: Shape): number =>
  shape
    .slice(-2)
    .reduce((count, extent) => count * Math.ceil(extent / sideFor(extent).length), sizeOf(shape.slice(0, -2)))

/** A batch of products, for any strides. A workgroup makes one tile of a result, from pieces of the operands that it shares. */
export const printProduct = ({ left, right, result, subtract, lowerOnly, slices = 1 }: Product): Dispatch => {
  const shader = new Shader()
  const [down, across] = [sideFor(result.rows), sideFor(result.columns)]
  const threads = down.threads * across.threads
  const [inLeft, inRight, inResult] = Object.entries({ left, right, result }).map(([name, of]) =>
    locate(shader, name, of),
  )
  const [members, tileRows, tileColumns] = [
    sizeOf(result.batch),
    Math.ceil(result.rows / down.length),
    Math.ceil(result.columns / across.length),
  ]
  const sizes = { rows: result.rows, columns: result.columns, members, tileRows, tileColumns }
  const sliceDepth = shader.given(tileDepth * Math.ceil(left.columns / slices / tileDepth))

  /** Neighbouring threads load neighbouring numbers. A piece's rows are one longer than needed, to spread over the banks. */
  const load = (piece: string, length: number, alongDepth: boolean, inRange: string, entry: string): string => `
    for (var item = thread; item < ${length * tileDepth}; item += ${threads}) {
      let alongDepth = ${shader.flag(alongDepth)};
      let k = select(item / ${length}, item % ${tileDepth}, alongDepth);
      let side = select(item % ${length}, item / ${tileDepth}, alongDepth);
      var entry = 0f;
      if (start + k < end && ${inRange}) { entry = ${entry}; }
      ${piece}[k * ${length + 1} + side] = entry;
    }`
  const forEntries = (write: (row: number, column: number, sum: string) => string): string =>
    range(down.each)
      .flatMap((row) => range(across.each).map((column) => write(row, column, `sum${row}_${column}`)))
      .join('\n')
  const read = (name: string, { threads, each, length }: typeof down, own: string): string =>
    range(each)
      .map((place) => `let ${name}${place} = ${name}s[k * ${length + 1} + ${own} + ${place * threads}];`)
      .join('\n')

  return shader.launch(
    {
      groups: slices * members * tileRows * tileColumns,
      threads,
      shared: { lefts: tileDepth * (down.length + 1), rights: tileDepth * (across.length + 1) },
    },
    `${Object.entries(sizes)
      .map(([name, size]) => `let ${name} = ${shader.given(size)};`)
      .join('\n')}
    let first = group % tileColumns * ${across.length};
    let top = group / tileColumns % tileRows * ${down.length};
    let member = group / (tileColumns * tileRows) % members;
    let slice = group / (tileColumns * tileRows * members);
    if (${shader.flag(lowerOnly)} && first >= top + ${down.length}) { return; }
    ${[inLeft, inRight, inResult].map(({ declaration }) => declaration).join('\n')}
    let x = thread % ${across.threads};
    let y = thread / ${across.threads};
    ${forEntries((_row, _column, sum) => `var ${sum} = 0f;`)}
    let end = min(${shader.given(left.columns)}, (slice + 1) * ${sliceDepth});
    for (var start = slice * ${sliceDepth}; start < end; start += ${tileDepth}) {
      ${load('lefts', down.length, left.columnStride === 1, 'top + side < rows', inLeft.at('top + side', 'start + k'))}
      ${load('rights', across.length, right.rowStride === 1, 'first + side < columns', inRight.at('start + k', 'first + side'))}
      workgroupBarrier();
      for (var k = 0u; k < ${tileDepth}; k++) {
        ${read('left', down, 'y')}
        ${read('right', across, 'x')}
        ${forEntries((row, column, sum) => `${sum} += left${row} * right${column};`)}
      }
      workgroupBarrier();
    }
    var sums = array(${forEntries((_row, _column, sum) => `${sum},`)});
    for (var place = 0u; place < ${down.each * across.each}; place++) {
      let row = top + y + place / ${across.each} * ${down.threads};
      let column = first + x + place % ${across.each} * ${across.threads};
      if (row >= rows || column >= columns) { continue; }
      let entry = &${inResult.at('row + slice * members * rows', 'column')};
      if (${shader.flag(subtract)}) { *entry -= sums[place]; } else { *entry = sums[place]; }
    }`,
  )
}
