// Data as one series in time.
import { ascendingOrder } from '../../dsl/order.js'
import { counted } from '../../dsl/wording.js'
import { type Data, type Dataset, readBeside, readData, readFields, selectRows } from './dataset.js'
import { dataError, readTable } from './table.js'

/** Fewer times than this say nothing of the noise, once a line has been drawn through them. */
const leastTimes = 5

/** One value at each of some times, in order of time and without the rows whose y is `null` or NaN. */
export const readSeries = (verb: string, data: Data): Dataset => {
  const fields = readFields(data)
  const unread = ['noise', 'output', 'offset', 'trials', 'derivative'].find((field) => fields[field] !== undefined)
  if (unread) throw dataError(unread, `${verb} takes only x, y and weights`, 'Leave it out, or fit a model of your own')
  const y = readTable('y', fields.y, true)
  if (y.shape[1] > 1)
    throw dataError(
      'y',
      `a series has one value at each time, and y has ${y.shape[1]} columns`,
      'Forecast each on its own',
    )
  if (y.data.length > 0 && y.data.every(Number.isNaN))
    throw dataError('y', 'every value is missing', 'Check the column')
  // A gap passes the checks as a row of weight 0, so that an error counts the user's own rows.
  const given =
    fields.weights === undefined
      ? undefined
      : readBeside('weights', fields.weights, y, { width: 1, remedy: 'Give one for each row' })
  const weights = y.data.map((value, row) => (Number.isNaN(value) ? 0 : given ? given.data[row] : 1))
  const dataset = readData({ x: fields.x, y: y.data.map((value) => value || 0), weights }, 1, undefined)
  const { shape, data: times } = dataset.x
  if (shape[1] > 1)
    throw dataError(
      'x',
      `a series has one column of times, and x has ${shape[1]}`,
      'Give the times alone, or use Models.gp',
    )
  const distinct = new Set(times).size
  if (distinct < leastTimes)
    throw dataError('x', `the series has ${counted(distinct, 'different time')}`, `Give at least ${leastTimes}`)
  const inOrder = [...ascendingOrder(times)]
  return selectRows({ x: dataset.x, y: dataset.y, ...(given && { weights: dataset.weights }) }, inOrder)
}
