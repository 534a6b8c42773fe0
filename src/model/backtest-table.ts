import { significant } from '../data/calendar.js'
import { aligned } from './aligned.js'

type Row = Readonly<Record<'rmse' | 'naiveRmse' | 'crps' | 'nll' | 'coverage', number>>

interface Results {
  readonly origins: readonly number[]
  readonly folds: readonly Row[]
  readonly mean: Row
}

/** The lines of a backtest's scores: one for each origin, and one for their mean. */
export const backtestTable = (
  { origins, folds, mean }: Results,
  date: (time: number) => string,
  level: number,
): string[] => {
  const percent = (share: number): string => `${significant(100 * share)}%`
  const cells = ({ rmse, naiveRmse, crps, nll, coverage }: Row): string[] => [
    ...[rmse, naiveRmse, crps, nll].map((value) => significant(value)),
    percent(coverage),
  ]
  return aligned([
    ['origin', 'RMSE', 'naive RMSE', 'CRPS', 'NLL', `in ${percent(level)} band`],
    ...folds.map((fold, place) => [date(origins[place]), ...cells(fold)]),
    ['mean', ...cells(mean)],
  ])
}
