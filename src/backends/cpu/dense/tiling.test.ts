import { describe, expect, it } from 'vitest'
import { lookup } from '../../../../dsl/lookup.js'
import { type Matrix, transposeOf } from '../../../compiler/matrix.js'
import { avx2, avx512 } from '../../../compiler/target.js'
import { link } from '../x86/link.js'
import { disassemble, skipsObjdump } from '../x86/objdump.support.js'
import { loadDenseLibrary } from './index.js'

const matrix = (rows: number, columns: number): Matrix => ({
  address: 0,
  rows,
  columns,
  rowStride: columns,
  columnStride: 1,
})

const cases = Object.entries({ avx2, avx512 }).flatMap(([name, target]) =>
  (['float64', 'float32'] as const).map((precision) => ({ name, target, precision })),
)

describe.skipIf(skipsObjdump)('tiles', () => {
  it.each(cases)('stay in the registers of $name in $precision', async ({ target, precision }) => {
    const library = await loadDenseLibrary(precision, false, target)
    // prettier-ignore
    const shapes = [[300, 300, 300], [38, 25, 48], [10, 200, 10], [1, 300, 300]]
    const products = shapes.flatMap(([rows, depth, columns]) =>
      [matrix(depth, columns), transposeOf(matrix(columns, depth))].flatMap((right) => [
        ...library.matmul([{ left: matrix(rows, depth), right, result: matrix(rows, columns) }]),
      ]),
    )
    const jobs = [...products, ...library.cholesky([matrix(300, 300)]), ...library.invert([matrix(300, 300)])]

    const functions = new Map(library.kernels.functions.map((written) => [written.name, written]))
    const { bytes } = await link(jobs.flat(), (name) => lookup(functions, name), target, { sin: 0, cos: 0 })
    const lines = disassemble(bytes)
    const loops = lines.flatMap(({ offset, text }, end) => {
      const start = Number(/^jne (\w+)/.exec(text)?.[1])
      if (!(start < offset)) return []
      return [
        lines
          .slice(
            lines.findLastIndex((line) => line.offset === start),
            end,
          )
          .map((line) => line.text),
      ]
    })
    const productsIn = (loop: string[]): number => loop.filter((text) => /^vfn?madd/.test(text)).length
    const innermost = loops.filter((loop) => productsIn(loop) > 0 && !loop.some((text) => text.startsWith('j')))

    expect(Math.max(...innermost.map(productsIn))).toBeGreaterThanOrEqual(0.75 * target.registers)
    expect(innermost.filter((loop) => loop.some((text) => /rsp|^vmov\w+ .mm\d+,.mm/.test(text)))).toEqual([])
  })
})
