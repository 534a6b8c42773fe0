import { expect, it } from 'vitest'
import { range } from '../../../../dsl/tensor/shape.js'
import { Backoff } from './backoff.js'

/** Whether each millisecond's run of 10 jobs is shared, when so many of them would be helped. */
const sharing = (ms: number, helpedAt: (now: number) => number): boolean[] => {
  const backoff = new Backoff()
  return range(ms).map((now) => {
    if (backoff.isPaused(now)) return false
    for (const job of range(10)) backoff.record(job < helpedAt(now))
    return true
  })
}

it('never pauses helpers that help, nor those that have yet to start', () => {
  expect(sharing(1000, (now) => (now < 200 ? 0 : 5))).not.toContain(false)
})

it('seldom tries helpers that hardly help, and takes them back within a pause once they do', () => {
  const shared = sharing(4000, (now) => (now < 3000 ? 1 : 9))
  expect(shared.slice(1000, 3000).filter(Boolean).length).toBeLessThan(0.05 * 2000)
  expect(shared.slice(3330)).not.toContain(false)
})
