import { expect, it, vi } from 'vitest'
import { gp } from '../../dsl/models/gp.js'
import { table } from '../../dsl/tables.js'
import * as T from '../../dsl/tensor/index.js'
import { input } from '../../dsl/tensor/node.js'
import { cpu } from '../backends/cpu/index.js'
import { stateOf } from '../model/fitted.js'
import { programFor } from './programs.js'

it('the failure of two equal invariants is reported once, and none goes unhandled', async () => {
  const failing = table({ name: 'the wrong table', shape: [2 ** 15], from: [], compute: () => [] })
  const [first, second] = [0, 1].map(() => T.mul(input('x', []), T.exp(failing)))
  const graph = { outputs: { first, second }, feeds: new Map(), varying: ['x'], rows: 1 }
  const environment = { backend: cpu(), precision: 'float64', seed: 0 } as const
  const unhandled = vi.fn()
  process.on('unhandledRejection', unhandled)
  const preparing = programFor({ state: stateOf('model', gp()), environment }, 'equal invariants', () => graph)
  await expect(preparing).rejects.toThrow('the wrong table')
  await new Promise(setImmediate)
  process.off('unhandledRejection', unhandled)
  expect(unhandled).not.toHaveBeenCalled()
})
