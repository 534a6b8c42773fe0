import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { skipsWebgpu } from '../../examples/support/webgpu.support.js'

// Each program must also end by itself, with its device still open.
it.skipIf(skipsWebgpu)(
  'the kit checks and times the backend in a folder far from the project',
  ({ onTestFinished }) => {
    const folder = mkdtempSync(join(tmpdir(), 'stochos-kit-'))
    onTestFinished(() => rmSync(folder, { recursive: true }))
    execFileSync(process.execPath, ['scripts/gpu-kit/bundle.js', '--out', folder])
    const node = (...words: string[]) =>
      execFileSync(process.execPath, words, { cwd: folder, encoding: 'utf8', timeout: 200_000 })
    expect(node('check.js', 'conformance: gather')).toContain('1 of 1 checks passed')
    expect(node('bench.js', 'gp', '--shrink', '400', '--seconds', '0')).toMatch(/gp +│ 20 +│ \d/)
  },
  400_000,
)
