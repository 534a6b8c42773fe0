import { readFileSync, rmSync } from 'node:fs'
import { beforeAll, expect, it, vi } from 'vitest'

const pictures = ['output/forecast.svg', 'output/components.svg']
let printed = ''

beforeAll(async () => {
  for (const picture of pictures) rmSync(picture, { force: true })
  const log = vi.spyOn(console, 'log').mockImplementation((line) => (printed += `${line}\n`))
  await import('./forecast.js')
  log.mockRestore()
}, 300_000)

it('finds the rise and the yearly season', () => {
  expect(printed).toMatch(/between 1958-03 and 2009-12.*expected to rise by.*a period of 1 year/s)
})

it('has a band that holds most of the later months', () => {
  expect(printed).toContain('On the 124 later months')
  expect(Number(/band holds (\d+)%/.exec(printed)?.[1])).toBeGreaterThanOrEqual(85)
})

it('draws the forecast and its components', () => {
  expect(readFileSync(pictures[0], 'utf8')).toMatch(/^<svg.*forecast and its 95% band/s)
  expect(readFileSync(pictures[1], 'utf8')).toMatch(/The trend.*The season.*The residual/s)
})
