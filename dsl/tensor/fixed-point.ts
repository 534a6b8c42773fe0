import { mapValues } from '../lookup.js'
import { input, node, type Tensor } from './node.js'

type Tensors = Readonly<Record<string, Tensor>>

/** One step of an iteration that climbs to a maximum, from some state. */
export interface Step<Results extends Tensors = Tensors> {
  /** The number that is maximised, in nats. */
  readonly value: Tensor
  /** Of the value, by the state. */
  readonly gradient: Tensor
  /** What a full step adds to the state: the gradient, times the inverse of a metric that is close to the curvature. */
  readonly naturalGradient: Tensor
  /** What the rest of the program may read of this state. */
  readonly results: Results
}

/** An iteration as the runtime reads it. The step takes the state, and each of the invariants, from inputs. */
export interface Iteration {
  /** What it finds, for errors: 'the posterior'. */
  readonly name: string
  /** What to try if it does not converge. */
  readonly remedy: string
  readonly invariants: Tensors
  /** States to start from, along a first axis. They are tried in turn, while the value rises. */
  readonly initialStates: Tensor
  readonly step: Step
}

export const stateInput = 'state of the iteration'
export const invariantInput = (key: string): string => `invariant ${key}`

/**
 * The results of a step at its fixed point, and the invariants, which are computed once for all steps. A scan's length
 * is fixed, so the runtime repeats the step until it converges, and feeds these to the program as inputs. They are constants
 * to differentiation, which is right for the gradient of the maximum (the envelope theorem). `vmap` cannot batch them.
 */
export const fixedPoint = <Invariants extends Tensors, Results extends Tensors>(
  definition: Omit<Iteration, 'step'> & {
    readonly invariants: Invariants
    readonly step: (state: Tensor, invariants: Invariants) => Step<Results>
  },
): Invariants & Results => {
  const { invariants, initialStates } = definition
  const fed = mapValues<Tensor, Tensor>(invariants, ({ shape }, key) => input(invariantInput(key), shape))
  const iteration = {
    ...definition,
    step: definition.step(input(stateInput, initialStates.shape.slice(1)), fed as Invariants),
  }
  return mapValues<Tensor, Tensor>({ ...invariants, ...iteration.step.results }, ({ shape }, name) =>
    node({ kind: 'input', name, iteration }, [], shape),
  ) as Invariants & Results
}
