import { expect, it } from 'vitest'
import { withoutArrows } from './without-arrows.js'

it.each([
  ['((a) => (b) => ({ sum: a + b }))(1)(2)', 0, { sum: 3 }],
  ['(async (a, f = (b) => b * 2) => { return f(await a) })(4)', 0, 8],
  ['((a) => // A comment, and a new line.\n a + 1)(1)', 0, 2],
  ['`=${[1, 2].map((a) => a ? () => a : () => 0).map((f) => f())}`', 0, '=1,2'],
  ['new (class { size = 2; twice = () => [1].map(() => 2 * this.size).map((a) => a + 1) })().twice()', 2, [5]],
  ['(function () { return (() => arguments[0])(1) })(7)', 1, 7],
])('%s keeps its value, and %i arrows', async (source, arrows, value) => {
  const changed = withoutArrows(source)
  expect(changed.split('=>').length - 1).toBe(arrows)
  expect(await new Function(`return ${changed}`)()).toEqual(value)
})
