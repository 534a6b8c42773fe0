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
import { showShape } from '../tensor/shape.js'
import { type EncoderArgument, type EncoderInput, withAliases } from './input.js'

/** What an encoding has a row for: each context point, each query, or the whole task. */
export type RowKind = 'context' | 'queries' | 'task'

/** The encoder samples a latent variable, and reports its KL divergence with `addKl`. */
export const latentPath = 'a latent path'
/** The encoder reads the input's `replicate`, which the process resamples from the context. */
export const bootstrapPath = 'a bootstrap path'

type Path = typeof latentPath | typeof bootstrapPath

/** A map from a task to features, as [rows, width]. The width is for the type checker, where it is known. */
export interface Encoder<
  Rows extends RowKind = RowKind,
  Width extends number = number,
  Paths extends string = never,
> extends Component<'encoder', (input: EncoderArgument) => Tensor> {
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
  Paths extends Path = never,
> extends Declaration<P, S> {
  readonly rows: Rows | ((args: Args) => Rows)
  /** From `Trait`: the sampled paths that it adds to those of the encoders inside it. Default: none. */
  readonly paths?: readonly Paths[]
  /** [rows, width], with one row for the whole task. Padding must not reach any real row. */
  readonly value: (input: EncoderInput, params: Bound<P, S>, site: Site) => Operand
}

/**
 * Makes a constructor like `Encoder.pool`. An inner encoder arrives as a function of the input.
 *
 * @example
 * const total = Encoder.define({
 *   name: 'total',
 *   rows: 'task',
 *   value: ({ context }) => Tensor.matmul(Tensor.expandDims(context.mask, 0), context.y),
 * })
 */
export const define = <
  const Rows extends RowKind,
  P extends ParamDefaults = None,
  S extends Settings = None,
  Paths extends Path = never,
>(
  definition: EncoderDefinition<P, S, Rows, Paths>,
): ((...options: Arguments<P, S>) => Encoder<Rows, number, NoInfer<Paths>>) => {
  const rowsOf = (args: Args): Rows => (typeof definition.rows === 'function' ? definition.rows(args) : definition.rows)
  const create = defineComponent('encoder', definition, (params, site) => {
    // An encoder that is used twice is built once, and so is its gradient.
    const built = new WeakMap<EncoderInput, Tensor>()
    return (argument: EncoderArgument): Tensor => {
      const input = withAliases(argument)
      const features = built.get(input) ?? returned(site, definition.value(input, params, site))
      built.set(input, features)
      const rows = { context: input.context.x.shape[0], queries: input.queries.shape[0], task: 1 }[rowsOf(site.args)]
      if (features.shape.length === 2 && features.shape[0] === rows) return features
      throw site.fault('', `its value has shape ${showShape(features.shape)}`, `Return [${rows}, width]`)
    }
  })
  return (...[options]) => {
    const component = create(options)
    const inner = innerEncoders(component).flatMap(({ paths }) => paths)
    const paths = [...new Set([...inner, ...(definition.paths ?? [])])]
    return { ...component, rows: rowsOf(component.args), paths: paths as Paths[] }
  }
}
