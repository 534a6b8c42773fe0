import { describe, expect, it } from 'vitest'
import { range } from '../../tensor/shape.js'
import { coarseToFine, type Place } from './ordering.js'
import { Neighbours } from './search.js'

const scattered = (count: number, columns: number): number[][] =>
  range(count).map((row) => range(columns).map((column) => Math.abs(1e4 * Math.sin((row + 1) * (column + 1.5))) % 1))

const distance = (first: Place, second: Place): number => Math.hypot(...first.map((at, axis) => at - second[axis]))

const finish = (work) => {
  for (;;) {
    const { done, value } = work.next()
    if (done) return value
  }
}

const ofOneOutput = (places: Place[]): Neighbours => finish(Neighbours.among(places, new Int32Array(places.length), 1))

describe('coarseToFine', () => {
  it('covers the region with its first places, however dense one part is', () => {
    const places = [...scattered(900, 2).map((place) => place.map((at) => at / 20)), ...scattered(100, 2)]
    const first = [...finish(coarseToFine(places)).subarray(0, 25)].map((row) => places[row])
    const gaps = places.map((place) => Math.min(...first.map((other) => distance(place, other))))
    // A grid of 5 by 5 leaves 0.14, and the max–min order at most twice what is possible.
    expect(Math.max(...gaps)).toBeLessThan(0.28)
  })

  it('puts repeats last', () => {
    const places = range(3000).map((row) => [row % 3])
    expect([...finish(coarseToFine(places)).subarray(0, 3)].map((row) => row % 3).sort()).toEqual([0, 1, 2])
  })
})

describe('Neighbours', () => {
  // The widest comes first: the tree's own distance goes wrong on narrower places after it.
  it.each([5, 3, 2, 1])('finds the nearest earlier places in %i columns, as a sort does', (columns) => {
    const places = scattered(200, columns)
    const [order, search] = [[...finish(coarseToFine(places))], ofOneOutput(places)]
    const expected = order.map((row, position) => {
      const byDistance = (a: number, b: number): number =>
        distance(places[a], places[row]) - distance(places[b], places[row])
      return [...order.slice(0, position).sort(byDistance), -1, -1, -1, -1].slice(0, 4)
    })
    expect(order.map((row) => [...finish(search.earlier(row, 4, 4))])).toEqual(expected)
  })

  it('pauses while it orders many places and builds their tree, and still finds the nearest', () => {
    const places = scattered(10_000, 2)
    const pauses = [
      Neighbours.among(places, new Int32Array(places.length), 1),
      ofOneOutput(places).around([0, 0], 2, 2),
    ]
    for (const work of pauses) expect([...work].length).toBeGreaterThan(4)
    const search = ofOneOutput(places)
    for (const asked of scattered(20, 3).map((place) => place.slice(1))) {
      const distances = places.map((place) => distance(place, asked))
      expect(finish(search.around(asked, 2, 2))[0]).toBe(distances.indexOf(Math.min(...distances)))
    }
  })

  it('reaches across a gap for a prediction at its edge', () => {
    const places = range(2000).map((row) => [row < 1000 ? row : row + 100])
    const found = [...finish(ofOneOutput(places).around([1001], 40, 40))]
    expect(found.slice(0, 20)).toEqual(range(20).map((place) => 999 - place))
    expect(new Set(found).size).toBe(40)
    expect(found.some((row) => row >= 1000)).toBe(true)
  })

  it('takes as many of a scarce output as of a common one, and no padding', () => {
    const outputs = range(100).map((row) => (row === 0 ? -1 : Number(row > 96)))
    const search = finish(
      Neighbours.among(
        range(100).map((row) => [row]),
        outputs,
        2,
      ),
    )
    expect([...finish(search.around([0], 1, 2))]).toEqual([1, 97])
  })
})
