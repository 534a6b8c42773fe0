// A definition's `stateSpace`, on its bound arguments.
import { type Args, mapInner, type Site } from '../component/component.js'
import { failure } from '../errors.js'
import { type Block, completed, copiesIn, type StateSpaceBlock } from '../state-space/block.js'
import { isTensor, type Tensor } from '../tensor/node.js'
import { quote } from '../wording.js'
import type { PairFunction } from './kernel.js'

export interface FormOptions {
  /** A time near the data. Subtract it from a time before taking a phase, which would otherwise lose digits to a large offset. */
  readonly epoch: Tensor
  /** Where a form is an infinite series, the terms to keep after the constant one. */
  readonly harmonics: number
}

export interface FormSite extends Site, FormOptions {}

/** The independent blocks that add up to a kernel. */
export type Form = (options: FormOptions) => readonly Required<StateSpaceBlock>[]

/** The arguments of a definition, with a list of blocks in place of each inner kernel. */
export type WithForms<Values> = {
  readonly [Key in keyof Values]: Values[Key] extends PairFunction
    ? 'stateSpace' extends keyof Values[Key]
      ? ReturnType<Form>
      : Values[Key]
    : Values[Key] extends readonly (infer Part)[]
      ? 'stateSpace' extends keyof Part
        ? readonly ReturnType<Form>[]
        : Values[Key]
      : Values[Key]
}

const remedy =
  'Use a kernel that has one, such as matern52 in place of rbf; or use Process.gp or Process.nearest, which take any kernel; or give its Kernel.define a `stateSpace`'

export const blocksOf = (kernel: PairFunction, { epoch, harmonics }: FormOptions): readonly Block[] => {
  if (kernel.stateSpace) return kernel.stateSpace({ epoch, harmonics })
  throw failure('ModelError', { place: 'kernel', problem: 'it has no state-space form', remedy })
}

const isListOf = (list: unknown, size: number, test: (entry: unknown) => boolean): boolean =>
  Array.isArray(list) && list.length === size && list.every(test)

const isNumber = (entry: unknown): boolean => typeof entry === 'number' || (isTensor(entry) && entry.shape.length === 0)

/** Refuses a block whose matrices and loading do not fit together, which would fail far from its definition. */
const checked = (given: StateSpaceBlock, { epoch, fault }: FormSite): Block => {
  if (typeof given?.covariance !== 'function' || typeof given.transition !== 'function') {
    const usage = 'Return { covariance: (time) => rows, transition: (from, to) => rows }, or a list of those'
    throw fault('', `its state-space form is ${quote(given)}`, usage)
  }
  const constant = (['noise', 'loading'] as const).find((key) => given[key] && typeof given[key] !== 'function')
  if (constant) {
    const problem = `the ${constant} of its state-space form is ${quote(given[constant])}`
    throw fault('', problem, 'Give a function that returns it, or leave it out')
  }
  const block = completed(given)
  const covariance: unknown = block.covariance(epoch)
  const size = Array.isArray(covariance) ? Math.max(1, covariance.length) : 1
  for (const key of ['covariance', 'transition', 'noise'] as const) {
    if (isListOf(block[key](epoch, epoch), size, (row) => isListOf(row, size, isNumber))) continue
    const problem = `the ${key} of its state-space form is not a matrix of ${size} by ${size}`
    throw fault('', problem, 'Give a list of rows, whose entries are numbers or tensors of shape []')
  }
  const loading = block.loading(epoch)
  const isWeight = (entry: unknown): boolean =>
    isNumber(entry) || (isTensor(entry) && entry.shape.length === 1 && entry.shape[0] === copiesIn(loading))
  if (isListOf(loading, size, isWeight)) return block
  const problem = `the loading of its state-space form is not a list of ${size}`
  throw fault('', problem, 'Give a weight for each entry of the state: a number, or a tensor of shape [] or [copies]')
}

interface FormDeclaration {
  readonly name: string
  readonly stateSpace?: (params: never, site: FormSite) => StateSpaceBlock | readonly StateSpaceBlock[]
}

export const formOf = ({ name, stateSpace }: FormDeclaration, bound: Args, site: FormSite): readonly Block[] => {
  if (!stateSpace) throw site.fault('', `${name} has no state-space form, which Process.stateSpace needs`, remedy)
  const params = mapInner<Args, unknown>(bound, 'kernel', (inner) => blocksOf(inner as PairFunction, site))
  return [stateSpace(params as never, site)].flat().map((block) => checked(block, site))
}
