import { describe, expect, it, vi } from 'vitest'
import { fit, type Progress, progressBar, type ProgressBarOptions, run } from '../../src/index.js'
import { independent, scatter, scatterLogDensity } from '../support/problems.support.js'

type Terminal = Omit<NonNullable<ProgressBarOptions['stream']>, 'write'>

/** What the bar writes for these reports, which are steps 1, 2, … of 4 unless they say otherwise. */
const written = (reports: Partial<Progress>[], terminal: Terminal = {}, label?: string): string[] => {
  const texts: string[] = []
  const draw = progressBar({ label, stream: { ...terminal, write: (text) => texts.push(text) } })
  reports.forEach((report, place) => draw({ step: place + 1, steps: 4, value: -12.3456, elapsedMs: 0, ...report }))
  return texts
}

const bar = (filled: number): string => '█'.repeat(filled) + '░'.repeat(24 - filled)
const stepsIn = (texts: string[]): number[] => texts.map((text) => Number(/(\d+)\//.exec(text)?.[1]))
const at = (...times: number[]): Partial<Progress>[] => times.map((elapsedMs) => ({ elapsedMs, steps: 10 }))
const [up, erase] = ['\x1b[1A', '\x1b[2K']

describe('progressBar', () => {
  it('shows the share done, the objective and the time', () => {
    expect(written([{ elapsedMs: 1540 }])).toEqual([`fit ${bar(6)} 1/4  objective -12.346  1.5 s\n`])
    expect(written([{}], {}, 'CO₂')[0]).toMatch(/^CO₂ █/)
  })

  it('always draws the last step, and is full only if the fit converged or used its steps', () => {
    expect(written([{}, { stopReason: 'converged' }])[1]).toBe(
      `fit ${bar(24)} 2/4  objective -12.346  0.0 s  converged\n`,
    )
    expect(written([{}, { stopReason: 'aborted' }])[1]).toContain(`${bar(12)} 2/4`)
    expect(written([{}, { step: 4, stopReason: 'step limit' }])[1]).toContain(`${bar(24)} 4/4`)
  })

  it('adds a plain line to a log every five seconds', () => {
    const texts = written(at(0, 100, 4999, 5000, 9000, 10_000))
    expect(stepsIn(texts)).toEqual([1, 4, 6])
    expect(texts.join('')).not.toContain('\x1b')
  })

  it('redraws one line of a terminal, a dozen times a second at most', () => {
    const texts = written(at(0, 40, 80, 120, 160), { isTTY: true })
    expect(stepsIn(texts)).toEqual([1, 3, 5])
    expect(texts.map((text) => text.slice(0, text.indexOf('fit')))).toEqual([erase, up + erase, up + erase])
  })

  it('never wraps on a narrow terminal', () => {
    expect(written([{}], { isTTY: true, columns: 11 })).toEqual([`${erase}fit ██████\n`])
  })

  it('starts a new line for a second fit', () => {
    const texts = written([{}, { stopReason: 'converged', elapsedMs: 9000 }, { step: 1 }], { isTTY: true })
    expect(texts.map((text) => text.startsWith(up))).toEqual([false, true, false])
  })

  it('follows a fit to its end on standard error', async () => {
    const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true)
    try {
      await run(fit(independent(), scatter, { onProgress: progressBar() }))
      expect(write.mock.lastCall?.[0]).toContain(`objective ${scatterLogDensity(3, 3.2).toFixed(3)}`)
      expect(write.mock.lastCall?.[0]).toContain('converged')
    } finally {
      write.mockRestore()
    }
  })
})
