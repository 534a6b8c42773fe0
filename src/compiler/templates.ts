import { append, lookup } from '../../dsl/lookup.js'
import { type Access, type Loop, type Routine, showInstruction, type Storage } from './plan.js'
import type { Schedule } from './schedule.js'

/** The code of one step, which serves all that differ from it only in where their storages lie. */
export interface Template {
  readonly step: Loop | Routine
  readonly parameters: number
  /** Each storage of `step` lies at its address, and as many bytes further on as its parameter says, if it has one. */
  readonly places: ReadonlyMap<Storage, { readonly address: number; readonly parameter?: number }>
}

/** A step as a call of a template. For block b, each argument is bytes + b·blockBytes. */
export interface Instance {
  readonly template: Template
  readonly shifts: readonly { readonly bytes: number; readonly blockBytes: number }[]
}

/** Each parameter may take a register, so steps that need more than this keep their own code. */
const mostParameters = 10

type Placement = Pick<Schedule, 'addresses' | 'blockBytes'>

interface Described {
  readonly step: Loop | Routine
  /** In order of first use. */
  readonly storages: readonly Storage[]
  /** All of the step but which storages these are. */
  readonly text: string
}

const describe = (step: Loop | Routine): Described => {
  const storages: Storage[] = []
  const show = ({ storage, offset, strides }: Access): string => {
    if (!storages.includes(storage)) storages.push(storage)
    return `@${storages.indexOf(storage)}:${storage.size}+${offset}:${strides.join()}`
  }
  if (step.kind === 'routine') {
    const views = [...step.operands, step.result].map((view) => `${view.shape.join()}${show(view)}`)
    return { step, storages, text: `${JSON.stringify([step.operation, step.triangles])} ${views.join(' ')}` }
  }
  let text = `${step.extents.join()} ${step.belowDiagonal}`
  step.body.forEach((line) => (text += ` ${line.kind === 'load' ? show(line.at) : showInstruction(line)}`))
  step.stores.forEach(({ at, value, combine, continues }) => (text += ` ${show(at)} ${combine} ${continues}=${value}`))
  return { step, storages, text }
}

/** Storages that move together from each step to the next share a parameter, and those that never move need none. */
const instancesOfEqual = (equal: readonly Described[], placement: Placement): Instance[] => {
  const places = new Map<Storage, { address: number; parameter?: number }>()
  const parameters = new Map<string, number>()
  const shifts = equal.map((): Instance['shifts'][number][] => [])
  equal[0].storages.forEach((storage, slot) => {
    const addresses = equal.map(({ storages }) => lookup(placement.addresses, storages[slot]))
    const steps = equal.map(({ storages }) => placement.blockBytes.get(storages[slot]) ?? 0)
    const address = addresses.reduce((least, other) => Math.min(least, other))
    const distances = addresses.map((other) => other - address)
    if (!distances.some(Boolean) && !steps.some(Boolean)) return void places.set(storage, { address })
    const key = `${distances.join()} ${steps.join()}`
    if (!parameters.has(key)) {
      parameters.set(key, parameters.size)
      shifts.forEach((own, place) => own.push({ bytes: distances[place], blockBytes: steps[place] }))
    }
    places.set(storage, { address, parameter: parameters.get(key) })
  })
  if (parameters.size > mostParameters && equal.length > 1)
    return equal.flatMap((one) => instancesOfEqual([one], placement))
  const template = { step: equal[0].step, parameters: parameters.size, places }
  return shifts.map((own) => ({ template, shifts: own }))
}

/** Finds the steps that can share their code, as those of equal layers do, and the updates of equally large weights. */
export const instancesOf = (
  steps: readonly (Loop | Routine)[],
  placement: Placement,
): Map<Loop | Routine, Instance> => {
  const byText = new Map<string, Described[]>()
  steps.map(describe).forEach((described) => append(byText, described.text, described))
  const instances = new Map<Loop | Routine, Instance>()
  byText.forEach((equal) =>
    instancesOfEqual(equal, placement).forEach((instance, place) => instances.set(equal[place].step, instance)),
  )
  return instances
}
