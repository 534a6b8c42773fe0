// The terms of a series' regression beside its line: seasons and breaks. Times and periods are counted in usual gaps.
import { mapPausing, type Pausable } from '../../pausable.js'
import { type Harmonics, wavesOf } from './harmonics.js'
import type { Errors } from './regression.js'
import { findSeasons, type PeriodSearch } from './seasons.js'
import { type Break, breakKindsFor, columnOf, findBreaks } from './shifts.js'
import { type Transform, type Transformed, underBestTransform } from './transform.js'

/** The columns of the fit are the line's, the breaks' and the seasons', in that order. */
export interface Terms {
  readonly seasons: readonly Harmonics[]
  readonly breaks: readonly Break[]
  readonly fit: Transformed
}

export const lineColumns = 2

/** A step less a line is a sawtooth, which passes for a season that repeats less often than this. */
const sawtoothRepeats = 4

/** Schwarz's criterion. A break pays for its place as well as its size. */
const evidenceOf = ({ fit: { evidence, regression }, breaks }: Terms): number =>
  evidence - (regression.columns.length / 2 + breaks.length) * Math.log(regression.t.length)

/** A large break hides a season, and a season a break, so the search for seasons is repeated once there are breaks. */
export function* findTerms(
  t: Float64Array,
  y: Float64Array,
  transforms: readonly Transform[],
  search: PeriodSearch,
): Pausable<Terms> {
  const span = t[t.length - 1]
  const line = [t.map(() => 1), t.map((time) => time / span - 0.5)]
  function* fitted(seasons: Terms['seasons'], breaks: Terms['breaks'], errors: Errors): Pausable<Terms> {
    const waves = yield* mapPausing(seasons, (one) => wavesOf(t, one))
    const columns = [...line, ...breaks.map((one) => columnOf(t, one)), ...waves.flat()]
    return { seasons, breaks, fit: yield* underBestTransform(transforms, { t, y, columns, errors }) }
  }
  function* withSeasons({ fit, breaks }: Terms): Pausable<Terms> {
    const { seasons, regression } = yield* findSeasons(fit.regression, search)
    return yield* fitted(seasons, breaks, regression.errors)
  }
  function* withBreaks({ fit }: Terms): Pausable<Terms | undefined> {
    const { breaks, regression } = yield* findBreaks(fit.regression, breakKindsFor(y))
    return breaks.length > 0 ? yield* withSeasons(yield* fitted([], breaks, regression.errors)) : undefined
  }

  const plain = yield* fitted([], [], { lengthscale: 10, ratio: 0.3 })
  const seasonal = yield* withSeasons(plain)
  const seasonsFirst = (yield* withBreaks(seasonal)) ?? seasonal
  if (seasonal.seasons.every(({ period }) => span / period >= sawtoothRepeats)) return seasonsFirst
  const breaksFirst = yield* withBreaks(plain)
  return breaksFirst && evidenceOf(breaksFirst) > evidenceOf(seasonsFirst) ? breaksFirst : seasonsFirst
}
