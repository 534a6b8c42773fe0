// What the verbs ask of a process that is made of several Gaussian processes, its members, each with a kernel and a mean of its own.
import type { Args } from '../component/component.js'
import type { Kernel } from '../kernel/kernel.js'
import type { Mean } from '../mean.js'
import type { GpPrior, Pathwise, Process } from './process.js'

export interface NamedComponent {
  readonly name: string
  /** What it is in each member. */
  readonly members: readonly { readonly kernel: Kernel<number>; readonly mean: Mean }[]
}

export interface WithMembers {
  /** A kernel that is as rough as the roughest member's. */
  readonly roughestKernel?: (args: Args) => Kernel<number>
  readonly namedComponents?: (args: Args) => readonly NamedComponent[]
}

/** The option `component`, as such a process gets it. */
export interface MemberPart extends GpPrior {
  /** @internal */
  readonly members?: readonly (GpPrior & Pick<Pathwise, 'terms'>)[]
}

/** None, for a process whose components are the terms of its kernel. */
export const namedComponentsOf = (process: Process<number> & WithMembers): readonly NamedComponent[] =>
  process.namedComponents?.(process.args) ?? []

/** The kernel that decides whether a process has slopes, if it holds one. */
export const kernelForSlopes = (process: Process<number> & WithMembers): Kernel<number> | undefined =>
  process.hasComponents ? (process.args.kernel as Kernel<number>) : process.roughestKernel?.(process.args)
