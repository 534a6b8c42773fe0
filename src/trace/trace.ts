import { bind, type ReadParam } from '../../dsl/component/bind.js'
import { type Component, isParam } from '../../dsl/component/component.js'
import { type Paths, validate } from '../../dsl/component/tree.js'
import { constrain, numbersOf, unconstrain } from '../../dsl/component/constraint.js'
import { failure } from '../../dsl/errors.js'
import { lookup } from '../../dsl/lookup.js'
import type { Model, ModelBehaviour } from '../../dsl/model.js'
import type { NumberArray } from '../../dsl/tensor/number-array.js'
import type { Param } from '../../dsl/component/param.js'
import type { EvalOptions } from '../../dsl/process/process.js'
import * as T from '../../dsl/tensor/index.js'
import { input, type Tensor } from '../../dsl/tensor/node.js'
import { type BatchedRandomSource, randomSource, roundInput } from '../../dsl/tensor/random.js'
import { sizeOf } from '../../dsl/tensor/shape.js'
import { pointFeeds } from '../batches/batch.js'
import type { Dataset, PointSet } from '../data/dataset.js'
import { drawsFor } from '../draws.js'
import type { ModelState } from '../model/state.js'
import type { Environment } from '../runtime/session.js'
import type { WithOffset } from './observing.js'

/** A parameter as an input of a program. */
export interface Variable {
  readonly param: Param
  readonly name: string
  /** Its value when tracing began, drawn if it had none. */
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
export const freeNumbers = (variable: Pick<Variable, 'param' | 'unit'>, values: Float64Array): Float64Array =>
  values.map((value, place) => unconstrain(variable.param, value) / unitAt(variable, place))

type Units = ReadonlyMap<Param, Float64Array>

/**
 * One program under construction: a component bound to its parameters, and the numbers for every input.
 * All values are inputs and none is a constant, so that models that differ only in their values share a program.
 */
export class Trace<Behaviour, Root = unknown> {
  readonly feeds = new Map<string, Float64Array>([[roundInput, Float64Array.of(0)]])
  readonly random: BatchedRandomSource = randomSource()
  readonly behaviour: Behaviour
  private readonly paths: Paths
  private readonly seen = new Map<Param, Variable>()

  constructor(
    readonly root: Root & Component<string, Behaviour>,
    /** Parameters that have no value are drawn from it. */
    readonly seed: number,
    private readonly unconstrained: boolean = false,
    private readonly units?: Units,
  ) {
    this.paths = validate(root, root.role === 'model' ? '' : root.role)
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

  evalOptions(known: Pick<EvalOptions, 'purpose'> & Partial<EvalOptions>): EvalOptions {
    return { random: this.random, ...known }
  }

  feed(name: string, { shape, data }: NumberArray): Tensor {
    this.feeds.set(name, data)
    return input(name, shape)
  }

  /** `y` is empty where nothing was observed. */
  observationsFrom(arrays: Readonly<Record<string, NumberArray>>): WithOffset {
    const names = ['x', 'y', 'output', 'mask', 'noise', 'known', 'weights', 'offset']
    const [x, y, output, mask, variance, known, weights, offset] = names.map(
      (name) => arrays[name] && this.feed(name, arrays[name]),
    )
    return { x, y: y ?? T.zeros([0]), output, mask, noise: variance && { variance, known }, weights, offset }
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

  private readonly read: ReadParam = (param, deferred) => {
    const known = this.seen.get(param)
    if (known) return known.value
    const name = lookup(this.paths, param)
    const initial = numbersOf(param) ?? this.draw(name, deferred)
    const free = this.unconstrained && param.trainable
    const slot = `parameter ${name}`
    const unit = free ? this.units?.get(param) : undefined
    const fed = this.feed(slot, free ? { ...initial, data: freeNumbers({ param, unit }, initial.data) } : initial)
    const each = unit && { ...initial, data: initial.data.map((_, place) => unitAt({ unit }, place)) }
    const value = free ? constrain(param, each ? T.mul(fed, this.feed(`unit of ${name}`, each)) : fed) : fed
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
    const draws = drawsFor(this.seed, name)
    return {
      shape: deferred.shape,
      data: new Float64Array(sizeOf(deferred.shape)).map((_, index) => deferred.initial(draws, index)),
    }
  }
}

export type ModelTrace = Trace<ModelBehaviour, Model<number>>

export const traceOf = (state: ModelState, { seed }: Environment, unconstrained?: boolean, units?: Units): ModelTrace =>
  new Trace(state.model, state.seed ?? seed, unconstrained, units)
