import { lookup } from '../../../dsl/lookup.js'
import { sizeOf } from '../../../dsl/tensor/shape.js'
import { type DataType, type Node, nodesOf, predecessorsOf, type Value } from './graph.js'

const widths: Partial<Record<DataType, number>> = { float64: 8, int64: 8, float32: 4, int32: 4, bool: 1 }

/** These share the memory of their first input. */
const aliases = new Set(['Reshape', 'Identity', 'Bitcast', 'Enter', 'Merge', 'Switch', 'Exit'])

/** Eigen works on a copy of the matrix, and a list is stacked into a new array, so these hold their result's size twice while they run. */
const copying = new Set(['Cholesky', 'TensorListStack'])

const ownerOf = (value: Value): Value => (aliases.has(value.node.op) ? ownerOf(value.node.inputs[0]) : value)

/** The most bytes alive at once. An array lives from the time of its operation through that of its last reader. */
const peakUnder = (times: ReadonlyMap<Node, number>): number => {
  const arrays = new Map<Node, { readonly bytes: number; readonly until: number }>()
  for (const [reader, time] of times)
    for (const { node, type, stored } of reader.inputs.map(ownerOf)) {
      const until = Math.max(time, arrays.get(node)?.until ?? 0)
      arrays.set(node, { bytes: (widths[type] ?? 0) * sizeOf(stored), until })
    }
  const changes = new Float64Array(times.size + 1)
  const hold = (bytes: number, from: number, until: number): void => {
    changes[from] += bytes
    changes[until + 1] -= bytes
  }
  for (const [node, { bytes, until }] of arrays) {
    const from = lookup(times, node)
    hold(bytes, from, until)
    if (copying.has(node.op)) hold(bytes, from, from)
  }
  let [live, peak] = [0, 0]
  for (const change of changes) peak = Math.max(peak, (live += change))
  return peak
}

/**
 * TensorFlow starts each operation once its inputs are ready, and so keeps the results of many branches at once. With few
 * threads it is nearer to finishing one branch before the next. The estimate is the larger of the two peaks.
 */
export const peakBytes = (roots: readonly Value[]): number => {
  const nodes = nodesOf(roots)
  const inTurn = new Map(nodes.map((node, place) => [node, place]))
  const whenReady = new Map<Node, number>()
  for (const node of nodes)
    whenReady.set(
      node,
      predecessorsOf(node).reduce((time, input) => Math.max(time, lookup(whenReady, input.node) + 1), 0),
    )
  return Math.max(peakUnder(inTurn), peakUnder(whenReady))
}
