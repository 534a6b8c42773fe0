import { isParam } from '../../dsl/component/component.js'
import { mapParams, validate } from '../../dsl/component/tree.js'
import type { Nested } from '../../dsl/tensor/number-array.js'
import { drawsFor } from '../../src/draws.js'
import { type Data, fit, Kernel, type Model, type Param, Process, reference, run } from '../../src/index.js'

/** Tiny programs run sooner on the interpreter than they compile. */
export const interpreted = { backend: reference() }

export const mapNumbers = (value: Nested, change: (value: number) => number): Nested =>
  typeof value === 'number' ? change(value) : value.map((inner) => mapNumbers(inner, change))

export const numbersIn = (value: unknown): number[] => [value].flat(8) as number[]

/** A seeded table of standard normal numbers. */
export const normalRows = (rows: number, columns: number, purpose: string): number[][] => {
  const draws = drawsFor(1, purpose)
  return Array.from({ length: rows }, () => Array.from({ length: columns }, () => draws.normal()))
}

/** The same model, with other values for the parameters that `change` returns one for. */
export const changed = <Subject extends Model<number>>(
  subject: Subject,
  change: (name: string, param: Param) => Nested | undefined,
): Subject => {
  const names = new Map([...validate(subject, '')].filter(([part]) => isParam(part)))
  return mapParams(subject, (param) => ({ ...param, value: change(names.get(param) ?? '', param) ?? param.value }))
    .result
}

/** The model as it stands when a fit on these data begins. */
export const started = <Outputs extends number, Traits extends string>(subject: Model<Outputs, Traits>, data: Data) =>
  run(fit(subject, data, { steps: 0, ...interpreted }))

/** Every trainable number is moved from its start, where zero means and unit factors would hide most mistakes. */
export const shaken = async <Outputs extends number, Traits extends string>(
  subject: Model<Outputs, Traits>,
  data: Data,
) => {
  const moved = changed((await started(subject, data)).model, (name, { value, trainable, constraint }) => {
    if (!trainable || value === undefined) return undefined
    const draws = drawsFor(2, name)
    const shift = (): number => (draws.uniform() < 0.5 ? -1 : 1) * (0.1 + 0.2 * draws.uniform())
    return mapNumbers(value, (start) => (constraint === 'positive' ? start * Math.exp(shift()) : start + shift()))
  })
  return started(moved, data)
}

/** A layer whose outputs are, at every point, independent Gaussians with these moments. */
export const knownLatent = (means: readonly number[], variances: readonly number[]) => {
  const q = {
    posteriorMean: means.map((mean) => [mean]),
    posteriorFactor: variances.map((variance) => [Math.sqrt(variance)]),
  }
  return Process.sparse(Kernel.constant({ variance: 1 }), { outputs: means.length, inducing: 1, jitter: 0, ...q })
}

const x = normalRows(7, 2, 'plane')

/** Seven points in the plane, with targets of each kind. */
export const plane = {
  x,
  y: x.map(([first, second]) => Math.sin(2 * first) + 0.5 * second),
  pairs: x.map(([first, second]) => [Math.cos(first), first * second]),
  labels: [0, 1, 1, 0, 1, 0, 0],
  classes: [0, 2, 1, 1, 0, 2, 2],
  counts: [0, 3, 1, 0, 7, 2, 1],
}

export const regression = { x, y: plane.y }
