import { expect, it } from 'vitest'
import { copyLoop, type Loop, type Storage } from './plan.js'
import { instancesOf } from './templates.js'

const [first, second, third, fourth, longer]: Storage[] = [8, 8, 8, 8, 16].map((size, id) => ({ id, size }))
const addresses = new Map([first, second, third, fourth, longer].map((storage) => [storage, 64 * storage.id]))

const instancesFor = (steps: Loop[], blockBytes = new Map<Storage, number>()) => {
  const instances = instancesOf(steps, { addresses, blockBytes })
  return steps.map((step) => instances.get(step))
}

it('gives equal steps one template, with one parameter for the storages that move together', () => {
  const [one, other] = instancesFor([copyLoop(third, fourth), copyLoop(first, second)])
  expect(one?.template).toBe(other?.template)
  expect([...(one?.template.places.values() ?? [])]).toEqual([
    { address: 0, parameter: 0 },
    { address: 64, parameter: 0 },
  ])
  expect([one?.shifts, other?.shifts]).toEqual([[{ bytes: 128, blockBytes: 0 }], [{ bytes: 0, blockBytes: 0 }]])
})

it('gives a parameter to a storage that moves with the block, and none to one that stays', () => {
  const [{ template, shifts }] = instancesFor([copyLoop(first, second)], new Map([[second, 640]]))
  expect([...template.places.values()]).toEqual([{ address: 0 }, { address: 64, parameter: 0 }])
  expect(shifts).toEqual([{ bytes: 0, blockBytes: 640 }])
})

it('keeps apart steps that differ in anything but their storages', () => {
  const copy = copyLoop(first, second)
  const summed: Loop = { ...copy, stores: [{ ...copy.stores[0], combine: 'sum' }] }
  const continued: Loop = { ...copy, stores: [{ ...summed.stores[0], continues: true }] }
  const steps = [copy, summed, continued, copyLoop(longer, second), copyLoop(first, first)]
  expect(new Set(instancesFor(steps).map((instance) => instance?.template)).size).toBe(steps.length)
})
