import type { Pausable } from '../../pausable.js'
import { gainOf, type Harmonics } from './harmonics.js'
import type { Regression } from './regression.js'
import { highestFrequency, oversampling, spectrumOf } from './spectrum.js'

/** The period of a broad hump in the spectrum of the innovations, such as a cycle of uneven length leaves, if there is one. */
export function* findCycle(
  { t, innovations }: Regression,
  seasons: readonly Harmonics[],
): Pausable<number | undefined> {
  const span = t[t.length - 1]
  const { power } = yield* spectrumOf(t, innovations, highestFrequency(t))
  let total = 0
  const sums = power.map((value) => (total += value))
  const meanOver = (from: number, to: number): number => {
    const [first, last] = [from, to].map((frequency) => Math.min(sums.length - 1, Math.round(oversampling * frequency)))
    return (sums[last] - sums[first]) / (last - first)
  }
  let best = { gain: 4, period: undefined as number | undefined }
  for (let frequency = 5; frequency < span / 5; frequency *= 1.03) {
    if (seasons.some(({ period }) => span / frequency < 1.5 * period && span / frequency > period / 4)) continue
    const beside = Math.max(meanOver(frequency / 2, frequency / 1.25), meanOver(1.25 * frequency, 2 * frequency))
    const ratio = meanOver(frequency / 1.2, 1.2 * frequency) / beside
    const gain = ratio > 1.8 ? 0.37 * frequency * gainOf(ratio) : 0
    if (gain > best.gain) best = { gain, period: span / frequency }
  }
  return best.period
}
