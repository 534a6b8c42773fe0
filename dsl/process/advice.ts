import type { Component } from '../component/component.js'
import type { Kernel } from '../kernel/kernel.js'
import { isExactGp } from './gp.js'

const sparse = 'Process.sparse, which factorises no matrix of all the rows'

/** What to use in place of a process whose rows are too many to factorise, for data with this many columns. It follows "use". */
export const forManyRows = (process: Component | undefined, columns: number): string => {
  const kernel = isExactGp(process) ? (process.args.kernel as Kernel<number>) : undefined
  if (kernel?.outputs !== 1) return sparse
  if (columns > 1) return `Process.nearest, which conditions each row on its nearest neighbours; or ${sparse}`
  const series = 'Process.stateSpace, which is the same GP in time and memory linear in the rows'
  return kernel.hasStateSpace
    ? series
    : `${series}, with a kernel that has a state-space form, such as matern52; or ${sparse}`
}
