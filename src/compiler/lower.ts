import { lookup } from '../../dsl/lookup.js'
import { type Reduction, type ScanOperation, type Tensor, topologicalOrder } from '../../dsl/tensor/node.js'
import { resultsOf } from '../../dsl/tensor/scan-node.js'
import { range, sameShape, type Shape, sizeOf, stridesOf } from '../../dsl/tensor/shape.js'
import { reductions } from './arithmetic.js'
import { LoopBody } from './loop-body.js'
import { repeatedScan, scalarScan } from './lower-scan.js'
import { beforeReshapes, chooseStored, isView, regroups, takesStrides } from './materialize.js'
import type { Access, Loop, Plan, Step, Storage, View } from './plan.js'
import { beforeStretching, fixedAt, flatten, type Position, shifted, throughView, walk } from './positions.js'
import { inputsOf, type Program, rootsOf, stepProgram } from './program.js'

type Storages = ReadonlyMap<Tensor, Storage>

/** Where a tensor's numbers lie, if it is stored or is a view of something stored. */
const locate = (storages: Storages, x: Tensor, position: Position, loopRank: number): Access | undefined => {
  const storage = storages.get(regroups(x) ? beforeReshapes(x) : x)
  if (storage) {
    const { offset, strides } = flatten(position, x.shape, loopRank)
    return { storage, offset, strides }
  }
  return isView(x) ? locate(storages, x.operands[0], throughView(x, position), loopRank) : undefined
}

interface Target {
  readonly storage: Storage
  readonly shape: Shape
  readonly position: (inSource: Position) => Position
  readonly combine?: Reduction
}

/** The loop that walks over `source`, inlining whatever has no storage yet, and stores it. */
const loopOver = (storages: Storages, source: Tensor, target: Target): Loop => {
  const extents = source.shape.filter((extent) => extent !== 1)
  const body = new LoopBody()
  /** The values that have been computed at each position. Most of a body is at the very same one. */
  const known = new Map<Position | string, Map<Tensor, number>>()
  const knownAt = (position: Position): Map<Tensor, number> => {
    const key = position.map(({ offset, strides }) => `${offset}:${strides.length}`).join()
    const places = known.get(key) ?? new Map<Tensor, number>()
    known.set(key, places).set(position, places)
    return places
  }

  const valueAt = (x: Tensor, position: Position): number => {
    const places = known.get(position) ?? knownAt(position)
    const place = places.get(x) ?? compute(x, position)
    places.set(x, place)
    return place
  }

  const compute = (x: Tensor, position: Position): number => {
    const { operation, operands } = x
    if (operation.kind === 'scalar') return body.add({ kind: 'number', value: operation.value })
    const access = locate(storages, x, position, extents.length)
    if (access) return body.add({ kind: 'load', at: access })
    if (operation.kind === 'iota') return body.add({ kind: 'position', at: flatten(position, x.shape, extents.length) })
    if (operation.kind === 'map') {
      const values = operands.map((operand) =>
        valueAt(operand, sameShape(operand.shape, x.shape) ? position : beforeStretching(position, operand.shape)),
      )
      return body.add({ kind: 'apply', apply: operation.apply, operands: values })
    }
    if (operation.kind !== 'reduce') return valueAt(operands[0], throughView(x, position))
    // An unrolled reduction: one term for each fixed position along the reduced axes.
    const terms = operation.axes.reduce(
      (partial, axis) =>
        partial.flatMap((at) => range(operands[0].shape[axis]).map((term) => at.toSpliced(axis, 0, fixedAt(term)))),
      [position],
    )
    const { apply } = reductions[operation.combine]
    return terms
      .map((at) => valueAt(operands[0], at))
      .reduce((total, term) => body.add({ kind: 'apply', apply, operands: [total, term] }))
  }

  const position = walk(source.shape)
  const value = valueAt(source, position)
  const at = { storage: target.storage, ...flatten(target.position(position), target.shape, extents.length) }
  return { kind: 'loop', extents, body: body.instructions, stores: [{ at, value, combine: target.combine }] }
}

const copyOf = (storages: Storages, source: Tensor, storage: Storage): Loop =>
  loopOver(storages, source, { storage, shape: source.shape, position: (position) => position })

const wholeView = (storage: Storage, shape: Shape): View => ({ storage, shape, offset: 0, strides: stridesOf(shape) })

const viewOf = (storages: Storages, x: Tensor, mayBeStrided: boolean): View => {
  const strided = mayBeStrided && locate(storages, x, walk(x.shape, true), x.shape.length)
  return strided ? { ...strided, shape: x.shape } : wholeView(lookup(storages, beforeReshapes(x)), x.shape)
}

/** The steps that fill the storage of one node. */
const stepsFor = (storages: Storages, current: Tensor, storage: Storage): Step[] => {
  const { operation, operands, shape } = current
  switch (operation.kind) {
    case 'reduce': {
      const position = (at: Position): Position => at.filter((_, axis) => !operation.axes.includes(axis))
      const terms = sizeOf(operands[0].shape) / storage.size
      // A few terms for each of many results are added up in registers, with no pass to clear the result first.
      if (terms <= 8 && storage.size > terms ** 2) return [copyOf(storages, current, storage)]
      return [loopOver(storages, operands[0], { storage, shape, position, combine: operation.combine })]
    }
    case 'concat': {
      const { axis } = operation
      let end = 0
      return operands.map((part) => {
        const start = (end += part.shape[axis]) - part.shape[axis]
        return loopOver(storages, part, { storage, shape, position: (at) => at.with(axis, shifted(at[axis], start)) })
      })
    }
    case 'matmul':
    case 'cholesky':
    case 'choleskyInverse':
    case 'solve':
    case 'gather':
    case 'scatterAdd': {
      const views = operands.map((x) => viewOf(storages, x, takesStrides(operation)))
      return [{ kind: 'routine', operation, operands: views, result: wholeView(storage, shape) }]
    }
    default:
      return [copyOf(storages, current, storage)]
  }
}

type Allocate = (shape: Shape) => Storage

/** The steps of a scan, which begin by filling its states, and the storage of each of its results. */
const lowerScan = (
  storages: Storages,
  scan: Tensor,
  operation: ScanOperation,
  allocate: Allocate,
): { steps: Step[]; results: Storage[] } => {
  const { operands } = scan
  const results = resultsOf(scan, operation).map(({ shape }) => wholeView(allocate(shape), shape))
  const states = results.slice(0, operation.states)
  const isSmall = takesStrides(operation)
  const views = operands.map((x, place) => states[place] ?? viewOf(storages, x, isSmall))
  const placed = { operation, operands, views, outputs: results.slice(states.length) }
  const step = isSmall
    ? scalarScan(placed)
    : repeatedScan(placed, allocate, (inputs) => lowerOn(inputs, stepProgram(operation), allocate))
  const starts = states.map(({ storage }, place) => copyOf(storages, operands[place], storage))
  return { steps: [...starts, step], results: results.map(({ storage }) => storage) }
}

const lowerOn = (inputs: Plan['inputs'], program: Program, allocate: Allocate): Plan => {
  const constants = new Map<Storage, Float64Array>()
  const storages = new Map<Tensor, Storage>()
  const steps: Step[] = []
  const scans = new Map<Tensor, readonly Storage[]>()

  const roots = rootsOf(program)
  const order = topologicalOrder(roots)
  const stored = chooseStored(roots, order)
  for (const current of order.filter((x) => stored.has(x))) {
    const { operation, operands } = current
    if (operation.kind === 'input') storages.set(current, lookup(inputs, operation.name))
    else if (operation.kind === 'result') storages.set(current, lookup(scans, operands[0])[operation.place])
    else if (operation.kind === 'scan') {
      const lowered = lowerScan(storages, current, operation, allocate)
      steps.push(...lowered.steps)
      scans.set(current, lowered.results)
    } else {
      const storage = allocate(current.shape)
      if (operation.kind === 'constant') constants.set(storage, operation.data)
      else if (storage.size > 0) steps.push(...stepsFor(storages, current, storage))
      storages.set(current, storage)
    }
  }

  // A result that is an input is copied, because an update may overwrite that input before the result is read.
  const resultOf = ([name, tensor]: [string, Tensor]): [string, Storage] => {
    const source = beforeReshapes(tensor)
    if (source.operation.kind !== 'input') return [name, lookup(storages, source)]
    const copy = allocate(source.shape)
    steps.push(copyOf(storages, source, copy))
    return [name, copy]
  }
  const outputs = new Map(Object.entries(program.outputs).map(resultOf))
  const updates = new Map(Object.entries(program.updates).map(resultOf))
  return { steps, inputs, constants, outputs, updates }
}

/** Turns a simplified program into steps: one loop, routine or scan for each node that has storage. */
export const lower = (program: Program): Plan => {
  let count = 0
  const allocate: Allocate = (shape) => ({ id: count++, size: sizeOf(shape) })
  return lowerOn(new Map([...inputsOf(program)].map(([name, shape]) => [name, allocate(shape)])), program, allocate)
}
