// Is the rectangle tall (0) or wide (1)? Images of 28 × 28 pixels in [0, 1].
import { stop } from './stop.js'
import { readData } from './study.js'

export interface Labelled {
  readonly x: Float32Array[]
  readonly y: number[]
}

const side = 28

/** The set of Larochelle et al. (2007): each line has an image's pixels and then its label. */
export const readRectangles = (folder: string, part: 'train' | 'test'): Labelled => {
  const file = `rectangles_im_${part}.amat`
  const lines = readData(folder, file).trim().split('\n')
  const rows = lines.map((line, place) => {
    const numbers = Float32Array.from(line.trim().split(/\s+/), Number)
    return numbers.length === side ** 2 + 1 && numbers.every(Number.isFinite)
      ? numbers
      : stop(`${file}, line ${place + 1}: it must have ${side ** 2} pixels and a label. Unpack the file again.`)
  })
  return { x: rows.map((row) => row.subarray(0, -1)), y: rows.map((row) => row[side ** 2]) }
}

/** A rectangle of one texture on a ground of another. As in the original, its sides are 10 or more and differ by 5 or more. */
export const makeRectangles = (count: number, seed: number): Labelled => {
  // The minimal standard generator of Park and Miller.
  let state = 1_000_003 * seed
  const uniform = (): number => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647
  const below = (limit: number): number => Math.floor(limit * uniform())

  /** A grey of its own, three plane waves and grain. */
  const texture = (): ((row: number, column: number) => number) => {
    const grey = 0.25 + 0.5 * uniform()
    const waves = [0.3, 0.8, 1.6].map((highest) => [
      highest * (2 * uniform() - 1),
      highest * uniform(),
      2 * Math.PI * uniform(),
      0.12 * uniform(),
    ])
    return (row, column) =>
      waves.reduce(
        (total, [down, across, phase, height]) => total + height * Math.sin(down * row + across * column + phase),
        grey + 0.1 * (uniform() - 0.5),
      )
  }

  const [x, y]: [Float32Array[], number[]] = [[], []]
  while (y.length < count) {
    const [height, width] = [10 + below(17), 10 + below(17)]
    if (Math.abs(height - width) < 5) continue
    const [top, left, fill, ground] = [below(side - height + 1), below(side - width + 1), texture(), texture()]
    const shade = (row: number, column: number): number =>
      (row >= top && row < top + height && column >= left && column < left + width ? fill : ground)(row, column)
    x.push(
      Float32Array.from({ length: side ** 2 }, (_, pixel) =>
        Math.min(1, Math.max(0, shade(Math.floor(pixel / side), pixel % side))),
      ),
    )
    y.push(Number(width > height))
  }
  return { x, y }
}
