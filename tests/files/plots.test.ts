import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, it } from 'vitest'
import { run } from '../../src/index.js'
import { expectFailure, untyped } from '../support/expectations.support.js'
import { plotKernel } from '../../src/plot/index.js'
import { savePlot } from '../../src/files/index.js'

const scratch = mkdtempSync(join(tmpdir(), 'stochos-test-'))
afterAll(() => rmSync(scratch, { recursive: true }))

const plot = plotKernel([[1]], { title: 'CO₂' })

it('writes a verb or its result, in UTF-8, in a folder that it makes', async () => {
  const drawn = await run(plot)
  for (const [place, given] of [plot, drawn].entries()) {
    const path = join(scratch, 'new', 'folder', `${place}.svg`)
    await run(savePlot(given, path))
    expect(readFileSync(path, 'utf8')).toBe(drawn.outerHTML)
  }
})

it("refuses another format and what is no plot, and passes on a plot's failure", async () => {
  const path = join(scratch, 'refused.svg')
  await expectFailure(savePlot(plot, join(scratch, 'fit.png')), 'FileError', 'End the path in .svg')
  await expectFailure(savePlot(untyped('<svg/>'), path), 'OptionError', 'expected a plot')
  await expectFailure(savePlot(plotKernel([[1]], { width: 1 }), path), 'OptionError', 'plotKernel.width')
  expect(existsSync(path)).toBe(false)
})
