import { failure } from '../../dsl/errors.js'
import { type Tensor, topologicalOrder } from '../../dsl/tensor/node.js'
import { type Shape, type Size, sizeOf } from '../../dsl/tensor/shape.js'
import { type Program, rootsOf } from '../compiler/program.js'
import { bytesPerNumber } from '../precision.js'

/** The name of the size that counts the rows of x, where a program takes all of them at once. */
export const allPoints = 'the number of points, by taking a subset'
/** The same, where the rows have observations. */
export const allRows = 'the number of rows, by taking a subset'
export const pointsPerTask = 'the most points in a task'

const showBytes = (bytes: number): string => `${(bytes / 2 ** 30).toFixed(2)} GiB`

/**
 * The counts that an axis is a product of, such as paths × rows, give or take a few entries joined to a large one.
 * A count below the unexplained rest divides it by chance.
 */
const countsAlong = (extent: number, descending: readonly number[]): number[] => {
  const found: number[] = []
  let rest = extent
  for (const count of descending) {
    if (rest < count || 1000 * (rest % count) > count) continue
    found.push(count)
    rest = Math.floor(rest / count)
  }
  return found.filter((count) => count >= rest)
}

/** For each count, how many times smaller the shape would be if that count were 1. */
const factorsOf = (shape: Shape, descending: readonly number[]): Map<number, number> => {
  const factors = new Map<number, number>()
  for (const count of shape.flatMap((extent) => countsAlong(extent, descending)))
    factors.set(count, count * (factors.get(count) ?? 1))
  return factors
}

/** The counts that do most for the largest tensors: the first, and up to two more that could each remove the excess alone. */
const decisiveCounts = (
  tensors: readonly Tensor[],
  sizes: readonly Size[],
  excess: number,
  mostNumbers: number,
): number[] => {
  const counts = [...new Set(sizes.map(({ value }) => value))].filter((count) => count > 1).sort((a, b) => b - a)
  const largest = tensors.reduce((most, { shape }) => Math.max(most, sizeOf(shape)), 1)
  const factors = tensors
    .flatMap(({ shape }) => (16 * sizeOf(shape) >= largest ? [...factorsOf(shape, counts)] : []))
    .sort(([, first], [, second]) => second - first)
  const tooLarge = tensors.filter(({ shape, operation }) => operation.kind === 'input' && sizeOf(shape) > mostNumbers)
  const suffices = (count: number, factor: number): boolean =>
    factor >= excess &&
    tooLarge.every(({ shape }) => sizeOf(shape) <= mostNumbers * (factorsOf(shape, counts).get(count) ?? 1))
  const chosen = factors.flatMap(([count, factor], place) => (place === 0 || suffices(count, factor) ? count : []))
  return [...new Set(chosen)].slice(0, 3)
}

const remedyFor = (program: Program, neededBytes: number, limitBytes: number): string => {
  const excess = neededBytes / limitBytes
  const tensors = topologicalOrder(rootsOf(program))
  const sizes = [...new Set(tensors.map(({ operation }) => operation.kind === 'input' && operation.sizes))].flatMap(
    (own) => own || [],
  )
  const counts = decisiveCounts(tensors, sizes, excess, limitBytes / bytesPerNumber[program.precision])
  const namesOf = (count: number): string[] => [
    ...new Set(sizes.flatMap(({ name, value }) => (value === count ? name : []))),
  ]
  const lowered = counts.map((count) => {
    const names = namesOf(count)
    const given = sizes.find(({ value }) => value === count)?.unpadded ?? count
    return `${names.slice(0, 2).join(' or ')}${names.length > 2 ? ' and the like' : ''} (now ${given})`
  })
  const rows = counts.find((count) => namesOf(count).every((name) => name === allRows))
  const factorizesRows =
    rows &&
    tensors.some(({ operation, shape }) => operation.kind === 'cholesky' && shape[shape.length - 1] % rows === 0)
  const instead = sizes.find(({ value }) => value === rows)?.instead
  return [
    lowered.length > 0 ? `Lower ${lowered.join(', or ')}` : 'Use a smaller model, or a subset of the points',
    factorizesRows && instead && `or use ${instead}`,
    program.precision === 'float64' && excess <= 2 && "or halve the need with precision: 'float32'",
  ]
    .filter(Boolean)
    .join('; ')
}

/** Refuses a program before any of its memory is allocated. The remedy names the sizes that its largest tensors come from. */
export const requireMemory = (place: string, neededBytes: number, limitBytes: number, program: Program): void => {
  if (neededBytes <= limitBytes) return
  const problem = `this problem needs ${showBytes(neededBytes)} of memory, and the limit is ${showBytes(limitBytes)}`
  const remedy = remedyFor(program, neededBytes, limitBytes)
  throw failure('MemoryError', { place, problem, remedy }, { neededBytes, limitBytes })
}
