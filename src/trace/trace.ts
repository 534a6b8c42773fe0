import { bind, type ReadParam } from '../../dsl/component/bind.js'
import { type Component, isParam } from '../../dsl/component/component.js'
import { type Paths, validate } from '../../dsl/component/tree.js'
import { constrain, numbersOf, rangeOf, unconstrain } from '../../dsl/component/constraint.js'
import { sizesOf } from '../../dsl/component/sizes.js'
import { asStochosError, failure } from '../../dsl/errors.js'
import { lookup } from '../../dsl/lookup.js'
import type { Model, ModelBehaviour } from '../../dsl/model.js'
import type { NumberArray } from '../../dsl/tensor/number-array.js'
import type { Param } from '../../dsl/component/param.js'
import { forManyRows } from '../../dsl/process/advice.js'
import type { EvalOptions } from '../../dsl/process/process.js'
import * as T from '../../dsl/tensor/index.js'
import { input, type Tensor } from '../../dsl/tensor/node.js'
import { type BatchedRandomSource, randomSource, roundInput } from '../../dsl/tensor/random.js'
import { type Shape, type Size, sizeOf } from '../../dsl/tensor/shape.js'
import { allPoints, allRows } from '../backends/memory-limit.js'
import { pointFeeds } from '../batches/batch.js'
import { rowsToLower } from '../batches/padding.js'
import { requireRoomFor } from '../checks/size.js'
import type { Dataset, PointSet } from '../data/dataset.js'
import { drawsFor } from '../draws.js'
import type { ModelState } from '../model/state.js'
import { LazyFeeds } from '../runtime/feeds.js'
import type { Environment } from '../runtime/session.js'
import type { WithOffset } from './observing.js'

/** A parameter as an input of a program. */
export interface Variable {
  readonly param: Param
  readonly name: string
  /** Its value when tracing began. If it had none, `data` is drawn when first read. */
  readonly initial: NumberArray
  /** The name of the input. */
  readonly slot: string
  /** The input, which is unconstrained when an optimiser is to move it. */
  readonly input: Tensor
  /** What the model reads. */
  readonly value: Tensor
  /** What the input is multiplied by before it is constrained, repeated along its elements. Default 1. */
  readonly unit?: Float64Array
}

export const unitAt = ({ unit }: Pick<Variable, 'unit'>, place: number): number => unit?.[place % unit.length] ?? 1

/** The optimiser's numbers for a value. */
export const freeNumbers = (variable: Pick<Variable, 'param' | 'unit'>, values: Float64Array): Float64Array => {
  // A network's many weights are free already.
  if (!variable.unit && !rangeOf(variable.param).some(Number.isFinite)) return values.slice()
  return values.map((value, place) => unconstrain(variable.param, value) / unitAt(variable, place))
}

type Units = ReadonlyMap<Param, Float64Array>

interface TraceOptions {
  /** Where the program will run, which limits the weights that are drawn. */
  readonly environment?: Environment
  readonly unconstrained?: boolean
  readonly units?: Units
}

/**
 * One program under construction: a component bound to its parameters, and the numbers for every input.
 * All values are inputs and none is a constant, so that models that differ only in their values share a program.
 */
export class Trace<Behaviour, Root = unknown> {
  readonly feeds = new LazyFeeds().set(roundInput, Float64Array.of(0))
  /** What a `MemoryError` may ask to lower: the model's counts, and any that the caller adds. */
  readonly sizes: Size[]
  readonly random: BatchedRandomSource = randomSource()
  readonly behaviour: Behaviour
  private readonly paths: Paths
  private readonly seen = new Map<Param, Variable>()
  /** Weights are drawn in the order in which they were read, since one layer's may depend on an earlier one's. */
  private readonly undrawn: (() => void)[] = []

  constructor(
    readonly root: Root & Component<string, Behaviour>,
    /** Parameters that have no value are drawn from it. */
    readonly seed: number,
    private readonly options: TraceOptions = {},
  ) {
    this.paths = validate(root, root.role === 'model' ? '' : root.role)
    this.sizes = sizesOf(this.paths)
    this.behaviour = bind(root, this.paths, this.read)
  }

  /** The parameters read so far, in the order of the model. */
  get variables(): Variable[] {
    return [...this.paths.keys()].flatMap((part) => this.seen.get(part as Param) ?? [])
  }

  get trainable(): Variable[] {
    return this.variables.filter(({ param }) => param.trainable)
  }

  /** The value that each parameter read so far had, or was given. */
  get initialValues(): Map<Param, NumberArray> {
    return new Map(this.variables.map(({ param, initial }) => [param, initial]))
  }

  /** The trainable parameters that have priors, with their names. */
  get withPriors(): [Param, string][] {
    return [...this.paths].filter(
      (entry): entry is [Param, string] => isParam(entry[0]) && entry[0].trainable && !!entry[0].prior,
    )
  }

  /** The behaviour with these tensors, by name, in place of some parameters. */
  rebound(values: Readonly<Record<string, Tensor>>): Behaviour {
    return bind(
      this.root,
      this.paths,
      (param, deferred) => values[lookup(this.paths, param)] ?? this.read(param, deferred),
    )
  }

  /** The behaviour of another component, which is made of the root's parameters. */
  behaviourOf<Other>(other: Component<string, Other>): Other {
    return bind(other, new Map([...validate(other, other.role), ...this.paths]), this.read)
  }

  evalOptions(known: Pick<EvalOptions, 'purpose'> & Partial<EvalOptions>): EvalOptions {
    if (known.paths) this.sizes.push({ name: 'paths', value: known.paths })
    return { random: this.random, parallel: this.options.environment?.backend.parallel, ...known }
  }

  feed(name: string, { shape, data }: NumberArray): Tensor {
    return this.feedLazily(name, shape, () => data)
  }

  /** `y` is empty where nothing was observed. */
  observationsFrom(arrays: Readonly<Record<string, NumberArray>>): WithOffset {
    const instead = forManyRows(this.root.args.process as Component | undefined, arrays.x.shape[1])
    // The rows of a minibatch are counted by its own option.
    if (!arrays.scale)
      this.sizes.push(...rowsToLower(arrays.y ? allRows : allPoints, arrays).map((size) => ({ ...size, instead })))
    const names = ['x', 'y', 'output', 'mask', 'noise', 'known', 'weights', 'offset', 'trials', 'derivative']
    const [x, y, output, mask, variance, known, weights, offset, trials, derivative] = names.map(
      (name) => arrays[name] && this.feed(name, arrays[name]),
    )
    const noise = variance && { variance, known }
    return { x, y: y ?? T.zeros([0]), output, derivative, mask, noise, weights, offset, trials }
  }

  observations(set: PointSet & Partial<Dataset>): WithOffset {
    return this.observationsFrom(pointFeeds(set))
  }

  /** The log-density of the trainable parameters that have priors. */
  logPrior(): Tensor {
    const terms = this.trainable.flatMap(({ param: { prior }, value }) =>
      prior ? T.sum(bind(prior, this.paths, this.read)(value)) : [],
    )
    return terms.reduce((total, term) => T.add(total, term), T.constant(0))
  }

  private feedLazily(name: string, shape: Shape, data: () => Float64Array): Tensor {
    this.feeds.set(name, data)
    return input(name, shape, this.sizes)
  }

  private readonly read: ReadParam = (param, deferred) => {
    const known = this.seen.get(param)
    if (known) return known.value
    const name = lookup(this.paths, param)
    const initial = numbersOf(param) ?? this.draw(name, deferred)
    const free = this.options.unconstrained && param.trainable
    const slot = `parameter ${name}`
    const unit = free ? this.options.units?.get(param) : undefined
    const fed = this.feedLazily(slot, initial.shape, () =>
      free ? freeNumbers({ param, unit }, initial.data) : initial.data,
    )
    const units = (): Float64Array => initial.data.map((_, place) => unitAt({ unit }, place))
    const value = free
      ? constrain(param, unit ? T.mul(fed, this.feedLazily(`unit of ${name}`, initial.shape, units)) : fed)
      : fed
    this.seen.set(param, { param, name, initial, slot, input: fed, value, unit })
    return value
  }

  private draw(name: string, deferred: Parameters<ReadParam>[1]): NumberArray {
    if (!deferred)
      throw failure('ModelError', {
        place: name,
        problem: 'it has no value',
        remedy: 'Param.deferred belongs in the params of a definition',
      })
    let data: Float64Array
    this.undrawn.push(() => {
      const draws = drawsFor(this.seed, name)
      try {
        data = new Float64Array(sizeOf(deferred.shape)).map((_, index) => deferred.initial(draws, index))
      } catch (thrown) {
        throw asStochosError(thrown, name)
      }
    })
    const drawAll = (): void => this.drawAll()
    return {
      shape: deferred.shape,
      get data() {
        drawAll()
        return data
      },
    }
  }

  private drawAll(): void {
    const { environment } = this.options
    if (environment && this.undrawn.length > 0)
      requireRoomFor(
        this.variables.map(({ input }) => input),
        environment,
      )
    for (const draw of this.undrawn.splice(0)) draw()
  }
}

export type ModelTrace = Trace<ModelBehaviour, Model<number>>

export const traceOf = (
  state: ModelState,
  environment: Environment,
  unconstrained?: boolean,
  units?: Units,
): ModelTrace => new Trace(state.model, state.seed ?? environment.seed, { environment, unconstrained, units })
