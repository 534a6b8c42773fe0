import { isComponent } from '../../dsl/component/component.js'
import { optional, satisfying, wholeNumber } from '../../dsl/component/setting.js'
import { failure } from '../../dsl/errors.js'
import { sum } from '../../dsl/kernel/algebra.js'
import { isKernel, type Kernel } from '../../dsl/kernel/kernel.js'
import { type Term, termsOf } from '../../dsl/kernel/terms.js'
import { type Mean, zero } from '../../dsl/mean.js'
import type { Model } from '../../dsl/model.js'
import { type MemberPart, type NamedComponent, namedComponentsOf } from '../../dsl/process/members.js'
import type { Process } from '../../dsl/process/process.js'
import { counted, quote } from '../../dsl/wording.js'
import type { ModelState } from '../model/state.js'
import type { ModelTrace } from '../trace/trace.js'

export interface ComponentOptions {
  /**
   * One additive part of f, in place of all of it: a term of the process's sum of kernels, as it was written or by its position
   * from 0; 'mean', for the prior mean; or a name, such as a forecaster's 'trend'. It implies `latent`. Default: none.
   */
  readonly component?: Kernel<number> | number | 'mean' | (string & Record<never, never>)
}

export const componentSettings = {
  component: optional(
    satisfying<NonNullable<ComponentOptions['component']>>(
      "a term of the model's kernel, its position from 0, a component's name, or 'mean'",
      (value) => isKernel(value) || wholeNumber(0).is(value) || typeof value === 'string',
    ),
  ),
}

/** The positions of some terms of the kernel or of a named component, or the prior mean. */
export type Chosen = readonly number[] | 'mean'

const processOf = (model: Model<number>): Process<number> => model.args.process as Process<number>

/** The terms of a model's kernel. `place` is where a model without components is refused. */
export const termsIn = (model: Model<number>, place: string): Term[] => {
  const { hasComponents, args, name } = processOf(model)
  if (hasComponents && isKernel(args.kernel)) return termsOf(args.kernel)
  const remedy = 'Use Process.gp, Process.latentGp or a single Process.sparse, with Kernel.sum'
  throw failure('OptionError', { place, problem: `the process ${name} has no components`, remedy })
}

/** The components of a model whose process names them. */
export const namedIn = (model: Model<number>): readonly NamedComponent[] => namedComponentsOf(processOf(model))

const positionAmong = (named: readonly NamedComponent[], component: unknown, place: string): number => {
  const position = named.findIndex(({ name }, own) => name === component || own === component)
  if (position >= 0) return position
  const remedy = `Give one of ${named.map(({ name }) => quote(name)).join(', ')}`
  throw failure('OptionError', { place, problem: `${quote(component)} is not among this model's components`, remedy })
}

const positionsOf = (state: ModelState, component: Kernel<number> | number | string, place: string): number[] => {
  const terms = termsIn(state.model, place)
  const own = isComponent(component) ? (state.counterparts.get(component) ?? component) : undefined
  const positions = terms.flatMap(({ within }, position) =>
    position === component || within.some((part) => part === own) ? [position] : [],
  )
  if (positions.length > 0) return positions
  const listed = terms.slice(0, 8).map(({ kernel }, position) => `${position} for ${kernel}`)
  throw failure('OptionError', {
    place,
    problem: own
      ? `${component} is not a term of this model's kernel: a factor of a product is none, and nor is a second kernel that is written alike`
      : `there is no term ${quote(component)} among ${counted(terms.length, 'term')}`,
    remedy: `Give the kernel that was put in the sum or, as a loaded model needs, its position: ${listed.join('; ')}`,
  })
}

/** What a verb's options choose. `latent` and `offset` are as the user gave them. */
export const chosenBy = (
  verb: string,
  state: ModelState,
  { component, latent, offset }: ComponentOptions & { readonly latent?: boolean; readonly offset?: unknown },
): Chosen | undefined => {
  if (component === undefined) return undefined
  const place = `${verb}.component`
  if (latent === false || offset !== undefined) {
    const problem = `a component is a part of f, which ${offset ? 'has no offset' : 'is not observed'} on its own`
    throw failure('OptionError', { place, problem, remedy: `Leave ${offset ? 'offset' : 'latent'} out` })
  }
  const named = namedIn(state.model)
  if (named.length > 0) return component === 'mean' ? 'mean' : [positionAmong(named, component, place)]
  if (component !== 'mean') return positionsOf(state, component, place)
  termsIn(state.model, place)
  return 'mean'
}

/** The kernel of the chosen part. The prior mean has a kernel of 0. */
export const kernelOf = (model: Model<number>, chosen: Chosen): Kernel<number> => {
  const named = namedIn(model).map(({ members }) => ({ kernel: sum(...members.map(({ kernel }) => kernel)) }))
  const terms = named.length > 0 ? named : termsIn(model, 'component')
  return sum(...(chosen === 'mean' ? [] : chosen.map((position) => terms[position].kernel)))
}

/** A named component in each member. The first has the members' means. */
const traceMembers = (trace: ModelTrace, named: readonly NamedComponent[], chosen: Chosen): MemberPart['members'] =>
  named[chosen === 'mean' ? 0 : chosen[0]].members.map(({ kernel, mean }, member) => ({
    kernel: trace.behaviourOf(chosen === 'mean' ? sum() : kernel),
    mean: trace.behaviourOf(mean),
    terms: named.map(({ members }, position) => ({
      kernel: trace.behaviourOf(members[member].kernel),
      chosen: chosen[0] === position,
    })),
  }))

/** The prior of the chosen part. A term has a mean of 0. */
export const traceComponent = (trace: ModelTrace, chosen: Chosen): MemberPart => {
  const named = namedIn(trace.root)
  if (named.length > 0)
    return {
      kernel: trace.behaviourOf(sum()),
      mean: trace.behaviourOf(zero()),
      members: traceMembers(trace, named, chosen),
    }
  return {
    kernel: trace.behaviourOf(kernelOf(trace.root, chosen)),
    mean: trace.behaviourOf(chosen === 'mean' ? (processOf(trace.root).args.mean as Mean) : zero()),
  }
}
