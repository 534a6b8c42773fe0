import { describe, it } from 'vitest'
import { requestDevice } from '../../../src/backends/webgpu/adapter.js'
import { webgpu } from '../../../src/backends/webgpu/index.js'
import { scans } from '../scans.support.js'
import { accuracy } from './accuracy.support.js'
import { absence } from './available.support.js'
import { failures } from './failures.support.js'
import { withFiniteMaths } from './finite-maths.support.js'

describe.skipIf(absence)('webgpu() on a device that keeps no NaN or infinity', async () => {
  // A small positive number passes for a pivot, a loss and a norm.
  const backend = webgpu({ device: absence ? undefined : withFiniteMaths(await requestDevice(), 0.5) })
  const inScans = scans(backend, 1, 1).filter(([name]) => /NaN|fail/.test(name))
  it.each([...failures(backend), ...accuracy(backend), ...inScans])('%s', (_name, check) => check(), 600_000)
})
