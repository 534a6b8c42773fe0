import type * as t from 'io-ts'
import { returned } from '../component/checks.js'
import {
  type Args,
  type Arguments,
  type Bound,
  type Component,
  type Declaration,
  defineComponent,
  type None,
  type ParamDefaults,
  type Site,
} from '../component/component.js'
import { hasRole, satisfying, type Settings } from '../component/setting.js'
import { postOrder } from '../graph.js'
import type { Operand, Tensor } from '../tensor/node.js'
import type { Noise } from '../tensor/random.js'
import { showShape } from '../tensor/shape.js'

/** Observed points: x as [points, inputs] and y as [points, outputs]. Where the mask, [points], is 0 a point is padding. */
export interface Context {
  readonly x: Tensor
  readonly y: Tensor
  readonly mask: Tensor
}

/** What an encoder may read. */
export interface Task {
  /** [queries, inputs] */
  readonly queries: Tensor
  readonly context: Context
  /** In training, the context and the targets together. Only an inference network may read them. */
  readonly observed?: Context
  /** The context that the bootstrap has made up for this replicate. */
  readonly replicate?: Context
  readonly noise: Noise
  /** Declares a sampled latent: its KL(q ‖ p), and log p − log q at the draw. */
  owe(divergence: Tensor, logWeight: Tensor): void
}

/** What an encoding has a row for: each context point, each query, or the whole task. */
export type RowKind = 'context' | 'queries' | 'task'

export const latentPath = 'a latent path'
export const bootstrapPath = 'a bootstrap path'

/** A map from a task to features, as [rows, width]. The width is for the type checker, where it is known. */
export interface Encoder<
  Rows extends RowKind = RowKind,
  Width extends number = number,
  Paths extends string = never,
> extends Component<'encoder', (task: Task) => Tensor> {
  readonly rows: Rows
  readonly outputs?: Width
  /** The sampled paths inside it. */
  readonly paths: readonly Paths[]
}

export type AnyEncoder<Rows extends RowKind = RowKind> = Encoder<Rows, number, string>

export const isEncoder = (value: unknown): value is AnyEncoder => hasRole(value, 'encoder')

const innerEncoders = (component: Component): AnyEncoder[] => Object.values(component.args).flat().filter(isEncoder)

const isFaulty = (encoder: AnyEncoder): boolean =>
  postOrder([encoder], innerEncoders).some(({ faults }) => faults.length > 0)

/**
 * The codec of an encoder with one of these kinds of rows, or with any. The rows of a faulty one mean nothing, so it
 * passes, and its own fault is reported.
 */
export const encoderOf = <Rows extends RowKind = RowKind>(...kinds: Rows[]): t.Type<AnyEncoder<Rows>> =>
  satisfying(
    kinds.length > 0 ? `an encoder of the ${kinds.join(' or the ')}` : 'an encoder',
    (value) => isEncoder(value) && (kinds.length === 0 || kinds.includes(value.rows as Rows) || isFaulty(value)),
  )

export interface EncoderDefinition<
  P extends ParamDefaults,
  S extends Settings,
  Rows extends RowKind,
> extends Declaration<P, S> {
  readonly rows: Rows | ((args: Args) => Rows)
  /** @internal */
  readonly path?: string
  /** [rows, width], with one row for the whole task. Padding must not reach any real row. */
  readonly value: (task: Task, params: Bound<P, S>, site: Site) => Operand
}

/**
 * Makes a constructor like `Encoder.pool`. An inner encoder arrives as a function of a task.
 *
 * @example
 * const total = Encoder.define({
 *   name: 'total',
 *   rows: 'task',
 *   value: ({ context }) => Tensor.matmul(Tensor.expandDims(context.mask, 0), context.y),
 * })
 */
export const define = <const Rows extends RowKind, P extends ParamDefaults = None, S extends Settings = None>(
  definition: EncoderDefinition<P, S, Rows>,
): ((...options: Arguments<P, S>) => Encoder<Rows>) => {
  const rowsOf = (args: Args): Rows => (typeof definition.rows === 'function' ? definition.rows(args) : definition.rows)
  const create = defineComponent('encoder', definition, (params, site) => {
    // An encoder that is used twice is built once, and so is its gradient.
    const built = new WeakMap<Task, Tensor>()
    return (task: Task): Tensor => {
      const features = built.get(task) ?? returned(site, definition.value(task, params, site))
      built.set(task, features)
      const rows = { context: task.context.x.shape[0], queries: task.queries.shape[0], task: 1 }[rowsOf(site.args)]
      if (features.shape.length === 2 && features.shape[0] === rows) return features
      throw site.fault('', `its value has shape ${showShape(features.shape)}`, `Return [${rows}, width]`)
    }
  })
  return (...[options]) => {
    const component = create(options)
    const inner = innerEncoders(component).flatMap(({ paths }) => paths)
    const paths = [...new Set([...inner, ...(definition.path ? [definition.path] : [])])]
    return { ...component, rows: rowsOf(component.args), paths: paths as never[] }
  }
}
