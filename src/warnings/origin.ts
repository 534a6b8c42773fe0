// A warning about a straight line whose origin lies far from the series.
import { type Component, isComponent } from '../../dsl/component/component.js'
import { partsOf } from '../../dsl/component/tree.js'
import { linear as linearKernel } from '../../dsl/kernel/dot-product.js'
import { warp } from '../../dsl/kernel/inputs.js'
import { linear as linearMean } from '../../dsl/mean.js'
import type { Model } from '../../dsl/model.js'
import type { Warning } from '../model/warning.js'
import type { DataStatistics } from '../starts/statistics.js'

/** In deviations of x. Further away, a line's slope and its height at 0 are so nearly one unknown that a search ends early. */
const farthest = 1000

const lines: readonly unknown[] = [linearKernel(), linearMean()].map(({ definition }) => definition)
const warping = warp((point) => point)(linearKernel()).definition

/** Whether a part holds a line in x itself. */
const hasLine = (part: unknown): boolean =>
  isComponent(part) &&
  part.definition !== warping &&
  (lines.includes(part.definition) || partsOf(part).some(([, inner]) => hasLine(inner)))

export const farOrigin = (model: Model<number>, { columns }: DataStatistics): Warning[] => {
  const { kernel, mean } = (model.args.process as Component).args
  if (columns.length !== 1) return []
  const distance = Math.abs(columns[0].mean) / (columns[0].deviation || Infinity)
  if (distance <= farthest || ![kernel, mean].some(hasLine)) return []
  const message = `A linear kernel or mean is measured from x = 0, which lies ${Math.round(distance)} deviations of x from the data, so the fit may have missed the trend or ended early. Count x from its first value, or write standardize: true.`
  return [{ code: 'far-origin', message }]
}
