import type { Tensor } from '../../dsl/tensor/node.js'

export const beforeBroadcast = (x: Tensor): Tensor => (x.operation.kind === 'broadcast' ? x.operands[0] : x)

/** The one number that fills a tensor, if that is known. */
export const fillOf = (x: Tensor | undefined): number | undefined => {
  const operation = x && beforeBroadcast(x).operation
  return operation?.kind === 'scalar' ? operation.value : undefined
}
