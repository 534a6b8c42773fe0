import { lookup } from '../../dsl/lookup.js'
import { type Elementwise, type Operation, type Tensor } from '../../dsl/tensor/node.js'
import { isSmallStep } from '../../dsl/tensor/scan-batching.js'
import { sameShape, sizeOf } from '../../dsl/tensor/shape.js'

/** A reduction over at most this many terms is written out inside the loop that reads it. */
const mostUnrolledTerms = 16
const mostUnrolledCost = 400
/** Recomputing this much costs about as much as storing a number and loading it again. */
const cheapCost = 6
/** From this size on, memory matters more than time, and an outer expression up to this cost is recomputed. */
const hugeSize = 2 ** 20
const bearableCost = 120
/** Inlining recurses, so a longer chain is cut before it can exhaust the stack. A chain of views is cut at twice this. */
const mostInlinedDepth = 200

const slow: Partial<Record<Elementwise, number>> = {
  div: 4,
  sqrt: 5,
  exp: 20,
  expm1: 20,
  log: 25,
  log1p: 25,
  tanh: 25,
  sin: 25,
  cos: 25,
  atan: 30,
  erfc: 60,
  logGamma: 80,
  digamma: 80,
  random: 100,
}

/** The rough cost of an elementwise primitive, in additions. */
export const costOf = (apply: Elementwise): number => slow[apply] ?? 1

const views = new Set(['reshape', 'broadcast', 'transpose', 'slice', 'diagonal'])

export const isView = ({ operation }: Tensor): boolean => views.has(operation.kind)

/** A reshape that does more than add or drop unit axes has affine positions only in contiguous memory. */
export const regroups = ({ operation, operands, shape }: Tensor): boolean =>
  operation.kind === 'reshape' &&
  !sameShape(
    shape.filter((extent) => extent !== 1),
    operands[0].shape.filter((extent) => extent !== 1),
  )

/** Storage is flat, so a reshape shares it with its operand. */
export const beforeReshapes = (x: Tensor): Tensor =>
  x.operation.kind === 'reshape' ? beforeReshapes(x.operands[0]) : x

const beforeViews = (x: Tensor): Tensor => {
  let source = x
  while (isView(source) && !regroups(source)) source = source.operands[0]
  return beforeReshapes(source)
}

/** Whether a step reads its operands through views, and so needs no contiguous copy of them. */
export const takesStrides = (operation: Operation): boolean =>
  operation.kind === 'matmul' || (operation.kind === 'scan' && isSmallStep(operation.results))

const stretches = (reader: Tensor, operand: Tensor): boolean => sizeOf(reader.shape) > sizeOf(operand.shape)

interface Estimate {
  /** Work for one element if everything that can be is inlined. */
  readonly cost: number
  /** It is built from smaller tensors alone, as the differences between all pairs of points are. */
  readonly outer: boolean
}

const loaded: Estimate = { cost: 0, outer: false }

/** Nodes that have storage whatever reads them, and the cost of inlining each of the others. */
const survey = (order: readonly Tensor[]): { stored: Set<Tensor>; estimates: Map<Tensor, Estimate> } => {
  const stored = new Set<Tensor>()
  const estimates = new Map<Tensor, Estimate>()
  for (const current of order) {
    const { operation, operands, shape } = current
    let cost = 0
    let outer = true
    for (let place = 0; place < operands.length; place++) {
      if (stretches(current, operands[place])) continue
      const estimate = lookup(estimates, operands[place])
      cost += estimate.cost
      outer &&= estimate.outer
    }
    estimates.set(current, loaded)
    if (regroups(current)) stored.add(beforeReshapes(current))
    else if (operation.kind === 'map') estimates.set(current, { cost: cost + costOf(operation.apply), outer })
    else if (isView(current) || operation.kind === 'scalar' || operation.kind === 'iota')
      estimates.set(current, { cost, outer })
    else if (operation.kind === 'reduce') {
      const terms = sizeOf(operands[0].shape) / sizeOf(shape)
      // Only the reduction of an outer expression is unrolled: any other is better merged with the loops beside it.
      const unrolls =
        outer && terms <= mostUnrolledTerms && terms * cost <= mostUnrolledCost && sizeOf(shape) > terms ** 2
      // A huge result counts as an outer expression itself, so that a whole kernel is recomputed sooner than stored.
      if (unrolls) estimates.set(current, { cost: terms * (cost + 1), outer: sizeOf(shape) >= hugeSize })
      else stored.add(current)
    } else {
      stored.add(current)
      if (operation.kind === 'concat') continue
      // A loop computes the start of a scan straight into the storage of its state.
      const read = operands.slice(operation.kind === 'scan' ? operation.states : 0)
      const isStrided = takesStrides(operation)
      for (const operand of read) stored.add(isStrided ? beforeViews(operand) : beforeReshapes(operand))
    }
  }
  return { stored, estimates }
}

/** The nodes that are a few additions away from one other tensor of their size, which can be kept in their place. */
const nearlyFree = (order: readonly Tensor[]): Set<Tensor> => {
  const chains = new Map<Tensor, { source: Tensor; cost: number }>()
  for (const current of order) {
    if (current.operation.kind !== 'map' || costOf(current.operation.apply) > 1) continue
    const links = current.operands
      .filter((operand) => !stretches(current, operand))
      .map((operand) => chains.get(operand) ?? { source: operand, cost: 0 })
    const cost = links.reduce((total, link) => total + link.cost, 1)
    if (cost <= 2 * cheapCost && links.length > 0 && links.every(({ source }) => source === links[0].source))
      chains.set(current, { source: links[0].source, cost })
  }
  return new Set(chains.keys())
}

/**
 * Decides which nodes get storage. Every other node is computed inside the loop of each stored node that reads it.
 * A node is stored when inlining would repeat its work, unless repeating is cheaper than the memory.
 */
export const chooseStored = (roots: readonly Tensor[], order: readonly Tensor[]): Set<Tensor> => {
  const { stored, estimates } = survey(order)
  const derived = nearlyFree(order)
  for (const root of roots) stored.add(beforeReshapes(root))

  /** `loop` is the stored node whose loop reads a node, if there is only one. */
  const uses = new Map<Tensor, { loop?: Tensor | 'several'; stretched: boolean; depth: number }>()
  order.forEach((current) => uses.set(current, { loop: undefined, stretched: false, depth: 0 }))
  for (const current of order.toReversed()) {
    const use = lookup(uses, current)
    if (current.operation.kind === 'map' || current.operation.kind === 'reduce') {
      const { cost, outer } = lookup(estimates, current)
      const recomputed =
        derived.has(current) || (outer && cost <= (sizeOf(current.shape) >= hugeSize ? bearableCost : cheapCost))
      if (use.stretched || use.depth > mostInlinedDepth || (use.loop === 'several' && !recomputed)) stored.add(current)
    } else if (isView(current) && current.operation.kind !== 'broadcast' && use.depth > 2 * mostInlinedDepth) {
      stored.add(current)
    }
    const own = stored.has(current)
    const loop = own ? current : use.loop
    for (let place = 0; place < current.operands.length; place++) {
      const operand = current.operands[place]
      const inner = lookup(uses, operand)
      if (loop) inner.loop = (inner.loop ?? loop) === loop ? loop : 'several'
      inner.stretched ||=
        (current.operation.kind !== 'concat' && stretches(current, operand)) || (!own && use.stretched)
      inner.depth = Math.max(inner.depth, own ? 1 : use.depth + 1)
    }
  }
  return stored
}
