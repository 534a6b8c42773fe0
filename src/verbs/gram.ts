import { isOptions } from '../../dsl/component/setting.js'
import { failure } from '../../dsl/errors.js'
import { isKernel, type Kernel, matrixOf } from '../../dsl/kernel/kernel.js'
import { toNested } from '../../dsl/tensor/number-array.js'
import { onePerValue } from '../../dsl/points.js'
import { quote } from '../../dsl/wording.js'
import { requireResolution } from '../data/scaling.js'
import { joinRows, readInputs, readTable, type Rows } from '../data/table.js'
import { compute } from '../runtime/session.js'
import { readOptions, type Verb, verb, type VerbOptions } from '../runtime/verb.js'
import { Trace } from '../trace/trace.js'

/**
 * The matrix k(xᵢ, x2ⱼ); `x2` defaults to `x`. With several outputs, rows and columns run by point and then by output.
 *
 * @example await run(gram(Kernel.rbf(), [0, 1, 2]))
 */
export function gram(kernel: Kernel<number>, x: Rows, options?: VerbOptions): Verb<number[][]>
export function gram(kernel: Kernel<number>, x: Rows, x2: Rows | undefined, options?: VerbOptions): Verb<number[][]>
export function gram(
  kernel: Kernel<number>,
  x: Rows,
  third?: Rows | VerbOptions,
  fourth?: VerbOptions,
): Verb<number[][]> {
  return verb('gram', async () => {
    if (!isKernel(kernel)) {
      throw failure('ModelError', {
        place: 'gram',
        problem: `expected a kernel, got ${quote(kernel)}`,
        remedy: 'Call a constructor, such as Kernel.rbf()',
      })
    }
    const [x2 = x, options] = isOptions(third) ? [x, third] : [third, fourth]
    const { environment } = readOptions('gram', {}, options)
    const trace = new Trace(kernel, environment.seed)
    const first = readTable('x', x)
    if (first.shape[0] === 0) return []
    const second = readInputs('x2', x2, first.shape[1])
    requireResolution('x', joinRows([first, second]), environment.precision)
    const rows = onePerValue({ x: trace.feed('x', first) }, kernel.outputs)
    const columns = x2 === x ? rows : onePerValue({ x: trace.feed('x2', second) }, kernel.outputs)
    const outputs = { 'the kernel matrix': matrixOf(trace.behaviour, rows, columns) }
    const { values } = await compute(environment, { outputs, feeds: trace.feeds })
    return toNested(values['the kernel matrix']) as number[][]
  })
}
