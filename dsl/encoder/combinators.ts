import { type Args, withParts } from '../component/component.js'
import { listOf, numberWhere, optional, required, satisfying } from '../component/setting.js'
import { normalLogDensity } from '../gaussian/index.js'
import { anyNetwork, flatten, type Network } from '../network/network.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import type { Width } from '../widths.js'
import {
  type AnyEncoder,
  bootstrapPath,
  define,
  type Encoder,
  encoderOf,
  isEncoder,
  latentPath,
  type RowKind,
} from './encoder.js'
import type { EncoderInput } from './input.js'

/** The inputs of the queries. */
export const queries = define({ name: 'queries', rows: 'queries', value: (input) => input.queries })

/** The inputs of the context. */
export const contextInputs = define({ name: 'contextInputs', rows: 'context', value: ({ context }) => context.x })

/** The observations of the context. */
export const contextOutputs = define({ name: 'contextOutputs', rows: 'context', value: ({ context }) => context.y })

export const rowsOf = (encoder: unknown): RowKind => (isEncoder(encoder) ? encoder.rows : 'task')

const mapped = define({
  name: 'through',
  rows: ({ of }) => rowsOf(of),
  settings: { network: required(anyNetwork), of: required(encoderOf()) },
  value: (input, { network, of }) => T.vmap((row) => flatten(network(row)))(of(input)),
})

type Meeting<Incoming extends number, Inputs extends number> = number extends Incoming | Inputs
  ? unknown
  : Incoming extends Inputs
    ? unknown
    : `an encoder of width ${Inputs}, which the network takes; this one has ${Incoming}`

/**
 * Applies a network to each row.
 *
 * @example pipe(Encoder.queries(), Encoder.through(Network.mlp({ hidden: [64], outputs: 64 })))
 */
export const through =
  <Inputs extends number, Outputs extends Width>(network: Network<Inputs, Outputs>) =>
  <Rows extends RowKind, Incoming extends number, Paths extends string>(
    of: Encoder<Rows, Incoming, Paths> & NoInfer<Meeting<Incoming, Inputs>>,
  ): Encoder<Rows, Outputs extends number ? Outputs : Incoming, Paths> =>
    mapped({ network, of }) as never

const kindsIn = (parts: unknown): RowKind[] =>
  [...new Set((Array.isArray(parts) ? parts : []).map(rowsOf))].filter((rows) => rows !== 'task')

const sideBySide = {
  associative: 'parts' as const,
  rows: ({ parts }: Args): RowKind => kindsIn(parts)[0] ?? 'task',
  settings: {
    parts: required(
      satisfying<readonly AnyEncoder[]>(
        'one or more encoders, not of both the context and the queries',
        (parts) => listOf(encoderOf()).is(parts) && parts.length > 0 && kindsIn(parts).length < 2,
      ),
    ),
  },
}

type Combined<Parts extends readonly AnyEncoder[], Outputs extends number> = Encoder<
  [Parts[number]['rows']] extends ['task'] ? 'task' : Exclude<Parts[number]['rows'], 'task'>,
  Outputs,
  Parts[number]['paths'][number]
>

const joined = define({
  name: 'join',
  ...sideBySide,
  value: (input, { parts }) => {
    const features = parts.map((part) => part(input))
    const rows = features.reduce((most, { shape }) => Math.max(most, shape[0]), 0)
    return T.concat(
      features.map((part) => T.broadcast(part, part.shape.with(0, rows))),
      1,
    )
  },
})

/** The features side by side. An encoding of the whole task is repeated in every row. */
export const join = <const Parts extends readonly AnyEncoder[]>(...parts: Parts): Combined<Parts, number> =>
  joined({ parts }) as never

const added = define({
  name: 'add',
  ...sideBySide,
  value: (input, { parts }, { fault }) => {
    const features = parts.map((part) => part(input))
    const widths = features.map(({ shape }) => shape[1])
    if (new Set(widths).size > 1) throw fault('parts', `their widths are ${widths.join(' and ')}`, 'Make them equal')
    return features.reduce((total, part) => T.add(total, part))
  },
})

/** The sum of features of one width. */
export const add = <const Parts extends readonly AnyEncoder[]>(
  ...parts: Parts
): Combined<Parts, NonNullable<Parts[0]['outputs']>> => added({ parts }) as never

/** The mean over the real points, as one row. Over no points it is 0. */
export const maskedMean = (features: Tensor, mask: Tensor): Tensor =>
  T.expandDims(T.div(T.sum(T.where(T.expandDims(mask, 1), features, 0), 0), T.maximum(T.sum(mask), 1)), 0)

const pooled = define({
  name: 'pool',
  rows: 'task',
  settings: { of: required(encoderOf('context')) },
  value: (input, { of }) => maskedMean(of(input), input.context.mask),
})

/** The mean over the context. It is 0 for an empty one. */
export const pool = <Outputs extends number, Paths extends string>(
  of: Encoder<'context', Outputs, Paths>,
): Encoder<'task', Outputs, Paths> => pooled({ of }) as never

export const floorSetting = optional(
  numberWhere('a number from 0 to below 1', (value) => value >= 0 && value < 1),
  0.1,
)

const sampled = define({
  name: 'latent',
  rows: 'task',
  paths: [latentPath],
  settings: { floor: floorSetting, of: required(encoderOf('task')) },
  value: (input, { floor, of }, { fault }) => {
    const gaussianFor = (from: EncoderInput): { mean: Tensor; deviation: Tensor; variance: Tensor } => {
      const features = of(from)
      const size = features.shape[1] / 2
      if (!Number.isInteger(size))
        throw fault('of', `its width is ${2 * size}`, 'Give it twice the width of the latent')
      const deviation = T.add(floor, T.mul(1 - floor, T.sigmoid(T.slice(features, size, 2 * size, 1))))
      return { mean: T.slice(features, 0, size, 1), deviation, variance: T.square(deviation) }
    }
    const p = gaussianFor(input)
    const q = input.observed ? gaussianFor({ ...input, context: input.observed }) : p
    const z = T.add(q.mean, T.mul(q.deviation, input.random.normal(q.mean.shape)))
    const ratio = T.div(q.variance, p.variance)
    const twice = T.add(T.sub(ratio, T.log(ratio)), T.div(T.square(T.sub(q.mean, p.mean)), p.variance), -1)
    const logWeight = T.sub(normalLogDensity(z, p.mean, p.variance), normalLogDensity(z, q.mean, q.variance))
    input.addKl(T.mul(0.5, T.sum(twice)), T.sum(logWeight))
    return z
  },
})

/**
 * Splits an encoding of the task into (m, a), and draws z ~ N(m, s²) with s = floor + (1 − floor)·sigmoid(a). The floor
 * defaults to 0.1. In training the same encoder also reads the targets, and z is drawn from that.
 */
export const latent =
  (options?: { readonly floor?: number }) =>
  <Paths extends string>(of: Encoder<'task', number, Paths>): Encoder<'task', number, Paths | typeof latentPath> =>
    withParts(sampled, options, { of })

const replicated = define({
  name: 'bootstrap',
  rows: ({ of }) => rowsOf(of),
  paths: [bootstrapPath],
  settings: { of: required(encoderOf('queries', 'task')) },
  value: (input, { of }) => {
    if (!input.replicate) return T.zeros(of(input).shape)
    return T.where(T.max(input.context.mask), of({ ...input, context: input.replicate, replicate: undefined }), 0)
  },
})

/**
 * The same encoder on a context that is resampled by the residual bootstrap (Lee et al., 2020). It is 0 in the base
 * prediction and for an empty context. A process with this path predicts a mixture of replicates.
 */
export const bootstrap = <Rows extends 'queries' | 'task', Outputs extends number, Paths extends string>(
  of: Encoder<Rows, Outputs, Paths>,
): Encoder<Rows, Outputs, Paths | typeof bootstrapPath> => replicated({ of }) as never
