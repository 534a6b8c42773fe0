import { range, type Shape, sizeOf } from '../../../dsl/tensor/shape.js'
import type { Triangle } from '../../compiler/plan.js'
import { fetchFrom, linesFor, putInto } from './lines.js'
import { locate, type Matrices } from './matrices.js'
import { addToEntries, boundSums, overflowDeclarations } from './overflow.js'
import { type Cost, type Job, Shader, threads } from './shader.js'

/** Which tiles of a result are made, as the least and the most of (tile's column − tile's row). */
const bands = {
  all: [-(2 ** 30), 2 ** 30],
  lower: [-(2 ** 30), 0],
  upper: [0, 2 ** 30],
  diagonal: [0, 0],
  'above the diagonal': [1, 2 ** 30],
} as const

export interface Product {
  readonly left: Matrices
  readonly right: Matrices
  readonly result: Matrices
  /** An operand counts as zero outside its triangle, and is not read there. */
  readonly leftTriangle?: Triangle
  readonly rightTriangle?: Triangle
  /** Default 'all'. */
  readonly tiles?: keyof typeof bands
  /** Store the negative of the product, or take the product from the result. Default: store it. */
  readonly mode?: 'negate' | 'subtract'
  /** The depth is cut into this many parts, whose products lie one whole result after another. Default 1. */
  readonly slices?: number
}

/** More work on a tile of `smallTile`, while it is still in the registers `sum0` to `sum3`. */
export interface Epilogue {
  readonly kind: Job['kind']
  readonly flops: number
  readonly reads?: Matrices
  print(shader: Shader): string
}

/** A workgroup is a square of threads. The thread at (y, x) holds rows y + 16a and columns x + 16b of its tile. */
export const side = 16
export const smallTile = 4 * side
const largeTile = 8 * side
const plentyOfLargeTiles = 256

const countTiles = (shape: Shape, tile: number): number =>
  shape.slice(-2).reduce((count, extent) => count * Math.ceil(extent / tile), sizeOf(shape.slice(0, -2)))

/** A large tile reads half as much for each operation, and pays where there are still enough to fill a GPU. */
const tileFor = (shape: Shape): number =>
  Math.min(...shape.slice(-2)) >= largeTile && countTiles(shape, largeTile) >= plentyOfLargeTiles
    ? largeTile
    : smallTile

/** The workgroups that a batch of products with this result takes. */
export const tilesIn = (shape: Shape): number => countTiles(shape, tileFor(shape))

/** The share of a full product's work that is left with none to three of its matrices triangular. */
const shares = [1, 1 / 2, 1 / 3, 1 / 6]

const costOf = (product: Product, tileRows: number, furtherFlops: number = 0): Cost => {
  const { left, result, leftTriangle, rightTriangle, tiles = 'all', mode, slices = 1 } = product
  const { rows, columns, batch } = result
  const triangles = [leftTriangle, rightTriangle, tiles !== 'all'].filter(Boolean).length
  const share = tiles === 'diagonal' ? 1 / (2 * tileRows) : shares[triangles]
  const stored = rows * columns * (tiles === 'all' ? slices : tiles === 'diagonal' ? 1 / tileRows : 1 / 2)
  return {
    flops: sizeOf(batch) * (2 * rows * columns * left.columns * share + furtherFlops),
    numbers: sizeOf(batch) * ((rows + columns) * left.columns + stored * (mode === 'subtract' ? 2 : 1)),
  }
}

/** How a workgroup holds a tile. */
class Tile {
  /** The vectors of four that a thread has along each side. */
  readonly vectors: number
  /** The vectors along a whole side. */
  readonly slots: number
  /** Each thread loads one vector of each operand, which sets the depth of the pieces that are shared. */
  readonly depth: number

  constructor(readonly size: number) {
    this.vectors = size / smallTile
    this.slots = size / 4
    this.depth = threads / this.slots
  }

  forVectors(write: (vector: number) => string): string {
    return range(this.vectors).map(write).join('\n')
  }

  forSums(write: (sum: string, row: number, vector: number) => string): string {
    const rows = range(4 * this.vectors)
    return this.forVectors((vector) =>
      rows.map((row) => write(`sum${rows.length * vector + row}`, row, vector)).join('\n'),
    )
  }
}

/** Adds one slice of a product to the sums. It fetches the next pieces of the operands while it multiplies the present ones. */
const accumulate = (shader: Shader, tile: Tile, product: Product): string => {
  const { left, right, leftTriangle, rightTriangle, slices = 1 } = product
  const { size, slots, depth } = tile
  const sliceDepth = shader.given(depth * Math.ceil(left.columns / slices / depth))
  /** Neighbouring threads load neighbouring numbers, whether those lie along the depth or across it. */
  const operand = (
    name: string,
    of: Matrices,
    triangle: Triangle | undefined,
    stride: number,
    start: string,
  ): string => {
    const alongDepth = shader.flag(Math.abs(stride) === 1)
    return `${locate(shader, name, of).declaration}
      let ${name}Lower = ${shader.flag(triangle === 'lower')};
      let ${name}Upper = ${shader.flag(triangle === 'upper')};
      let ${name}Step = select(thread / ${slots}, thread % ${depth}, ${alongDepth});
      let ${name}Slot = select(thread % ${slots}, thread / ${depth}, ${alongDepth});
      let ${name}Places = ${start} + ${name}Slot % ${side} + ${name}Slot / ${side} * ${smallTile} + spread;`
  }
  const multiply = (step: number): string => `{
    ${tile.forVectors((vector) => `let a${vector} = lefts[${step}][y + ${side * vector}];`)}
    ${tile.forVectors((vector) => `let b${vector} = rights[${step}][x + ${side * vector}];`)}
    ${tile.forSums((sum, row, vector) => `${sum} += a${row >> 2}[${row & 3}] * b${vector};`)}
  }`
  return `
    ${operand('left', left, leftTriangle, left.columnStride, 'top')}
    ${operand('right', right, rightTriangle, right.rowStride, 'first')}
    let begin = max(slice * ${sliceDepth}, max(select(0, top, leftUpper), select(0, first, rightLower)));
    var end = min(${shader.given(left.columns)}, (slice + 1) * ${sliceDepth});
    if (leftLower) { end = min(end, top + ${size}); }
    if (rightUpper) { end = min(end, first + ${size}); }
    let leftLines = linesOf(left.x, left.y, left.z, leftPlaces, rows, end, leftUpper, leftLower);
    let rightLines = linesOf(right.x, right.z, right.y, rightPlaces, columns, end, rightLower, rightUpper);
    var nextLeft = ${fetchFrom(left)}(leftLines, begin + leftStep);
    var nextRight = ${fetchFrom(right)}(rightLines, begin + rightStep);
    var largestLeft = vec4f();
    var largestRight = vec4f();
    for (var start = begin; start < end; start += ${depth}) {
      largestLeft = max(largestLeft, abs(nextLeft));
      largestRight = max(largestRight, abs(nextRight));
      lefts[leftStep][leftSlot] = nextLeft;
      rights[rightStep][rightSlot] = nextRight;
      workgroupBarrier();
      nextLeft = ${fetchFrom(left)}(leftLines, start + ${depth} + leftStep);
      nextRight = ${fetchFrom(right)}(rightLines, start + ${depth} + rightStep);
      ${range(depth).map(multiply).join('\n')}
      workgroupBarrier();
    }
    ${boundSums(shader, tile, side, left.columns)}`
}

/** A batch of products, for any strides. A workgroup makes one tile of a result, from pieces of the operands that it shares. */
export const printProduct = (product: Product, epilogue?: Epilogue): Job => {
  const { left, right, result, tiles = 'all', mode, slices = 1 } = product
  const { rows, columns, batch } = result
  const shader = new Shader()
  const tile = new Tile(epilogue ? smallTile : tileFor([...batch, rows, columns]))
  const { size, slots, depth } = tile
  const [members, tileRows, tileColumns] = [sizeOf(batch), Math.ceil(rows / size), Math.ceil(columns / size)]
  const [leastBand, mostBand] = bands[tiles].map((band) => `i32(${shader.given(band)})`)
  // A shared row is one longer than needed, to spread a column over the banks.
  const shared = ['lefts', 'rights'].map(
    (name) => `var<workgroup> ${name}: array<array<vec4f, ${slots + 1}>, ${depth}>;`,
  )
  const columnsOf = (vector: number): string => `first + x + ${smallTile * vector} + spread`
  return shader.launch(
    {
      kind: epilogue?.kind ?? 'product',
      groups: slices * members * tileRows * tileColumns,
      cost: costOf(product, tileRows, epilogue?.flops),
      declarations: [...shared, overflowDeclarations, linesFor([left, right, result, epilogue?.reads ?? result])].join(
        '\n',
      ),
    },
    `${Object.entries({ rows, columns, members, tileRows, tileColumns })
      .map(([name, count]) => `let ${name} = ${shader.given(count)};`)
      .join('\n')}
    let first = group % tileColumns * ${size};
    let top = group / tileColumns % tileRows * ${size};
    let member = group / (tileColumns * tileRows) % members;
    let slice = group / (tileColumns * tileRows * members);
    let band = i32(first / ${size}) - i32(top / ${size});
    if (band < ${leastBand} || band > ${mostBand}) { return; }
    const spread = vec4u(0, 1, 2, 3) * ${side};
    let x = thread % ${side};
    let y = thread / ${side};
    ${tile.forSums((sum) => `var ${sum} = vec4f();`)}
    ${left.columns > 0 ? accumulate(shader, tile, product) : ''}
    ${locate(shader, 'result', result).declaration}
    let origin = result.x + slice * members * rows * columns;
    ${tile.forVectors((vector) => `let lines${vector} = linesOf(origin, result.z, result.y, ${columnsOf(vector)}, columns, rows, false, false);`)}
    if (${shader.flag(mode !== undefined)}) { ${tile.forSums((sum) => `${sum} = -${sum};`)} }
    ${mode === 'subtract' ? tile.forSums((sum, row, vector) => addToEntries(sum, `${fetchFrom(result)}(lines${vector}, top + y + ${side * row})`)) : ''}
    ${epilogue?.print(shader) ?? ''}
    // A tile may take the place of what only its own workgroup reads.
    storageBarrier();
    ${tile.forSums((sum, row, vector) => `${putInto(result)}(lines${vector}, top + y + ${side * row}, ${sum});`)}`,
  )
}
