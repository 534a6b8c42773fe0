import { describe, it } from 'vitest'
import { absence } from './available.support.js'
import { webgpu } from '../../../src/backends/webgpu/index.js'
import { suiteFor } from './suite.support.js'

describe.skipIf(absence).each(Object.entries(suiteFor(webgpu())))('webgpu(): %s', (_, checks) => {
  it.each(checks)('%s', (_name, check) => check(), 600_000)
})
