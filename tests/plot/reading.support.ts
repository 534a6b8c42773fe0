import { inflateSync } from 'node:zlib'

type Pair = [number, number]

const numbersIn = (text: string | null): number[] => Array.from((text ?? '').matchAll(/-?[\d.]+/g), Number)

export const labelled = (svg: Element, label: string): Element[] =>
  Array.from(svg.querySelectorAll(`[aria-label="${label}"]`))

export const textsIn = (root: Element): string[] =>
  Array.from(root.querySelectorAll('text'), ({ textContent }) => textContent ?? '')

/** From pixels to values as a reader goes: by the first and the last tick. */
const ruler = (svg: Element, axis: 0 | 1): ((pixels: number) => number) => {
  const ticks = Array.from(labelled(svg, `${'xy'[axis]}-axis tick label`)[0].children, (tick) => [
    numbersIn(tick.getAttribute('transform'))[axis],
    Number(tick.textContent?.replaceAll('−', '-')),
  ])
  const [[from, first], [to, last]] = [ticks[0], ticks[ticks.length - 1]]
  return (pixels) => first + ((last - first) * (pixels - from)) / (to - from)
}

/** The corners of each path of a mark, in the units of the axes. */
export const pathsOf = (svg: Element, label: string): Pair[][] => {
  const [x, y] = [ruler(svg, 0), ruler(svg, 1)]
  return labelled(svg, label).map((mark) => {
    const path = (mark.querySelector('path') ?? mark).getAttribute('d') ?? ''
    return Array.from(path.matchAll(/([\d.-]+),([\d.-]+)/g), ([, left, top]): Pair => [x(+left), y(+top)])
  })
}

/** The largest difference between two lists of points, which is infinite if their lengths differ. */
export const gapBetween = (found: readonly number[][], expected: readonly number[][]): number =>
  found.length === expected.length
    ? Math.max(...found.flatMap((point, row) => point.map((value, axis) => Math.abs(value - expected[row][axis]))))
    : Infinity

/** Decodes an embedded PNG, and reads the middle of each cell of a grid that is laid over it. */
export const cellsOf = (image: Element | null, rows: number, columns: number): number[][][] => {
  const file = Buffer.from(image?.getAttribute('href')?.split(',')[1] ?? '', 'base64')
  const [width, height, channels] = [file.readUInt32BE(16), file.readUInt32BE(20), file[25] === 2 ? 3 : 1]
  const lines = inflateSync(file.subarray(41, 41 + file.readUInt32BE(33)))
  const stride = 1 + width * channels
  for (let place = stride; place < lines.length; place++)
    if (place % stride > 0 && lines[place - (place % stride)] === 2) lines[place] += lines[place - stride]
  const middles = (count: number, length: number): number[] =>
    Array.from({ length: count }, (_, cell) => Math.floor(((cell + 0.5) * length) / count))
  return middles(rows, height).map((row) =>
    middles(columns, width).map((column) => [
      ...lines.subarray(row * stride + 1 + column * channels).subarray(0, channels),
    ]),
  )
}

const characters = String.raw`\t\n\r\x20-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}`
const reference = String.raw`&(?:amp|lt|gt|quot|#\d+);`
const token = new RegExp(
  String.raw`<([\w-]+)(?: [\w-]+="(?:[^<&"]|${reference})*")* ?(/?)>|</([\w-]+)>|[^<&]+|${reference}`,
  'guy',
)

/** The names of a file's elements. It throws where XML would; linkedom's parser forgives anything. */
export const elementsOfXml = (file: string): string[] => {
  if (new RegExp(`[^${characters}]`, 'u').test(file)) throw new Error('A character is not allowed in XML')
  const [open, names]: string[][] = [[], []]
  let read = 0
  for (const [whole, opened, empty, closed] of file.matchAll(token)) {
    if (read > 0 && open.length === 0) throw new Error(`${whole} follows the root`)
    if (closed && open.pop() !== closed) throw new Error(`${whole} closes nothing`)
    if (opened) names.push(opened)
    if (opened && !empty) open.push(opened)
    read += whole.length
  }
  if (read < file.length || open.length > 0) throw new Error(`Malformed at ${file.slice(read, read + 40)}`)
  return names
}
