import { failure } from '../../dsl/errors.js'
import { quote } from '../../dsl/wording.js'
import { run, type Verb, verb } from '../runtime/verb.js'
import { fileError } from '../saving/container.js'
import { writeAtomically } from './atomic-write.js'

/**
 * Writes a plot as an SVG file, and makes its folder if need be. The plot may be a verb that has not run, or its result.
 *
 * @example await run(savePlot(plotFit(fitted, data), 'output/fit.svg'))
 */
export const savePlot = (plot: Verb<SVGSVGElement> | SVGSVGElement, path: string): Verb<void> =>
  verb('savePlot', async () => {
    // SVG text under a name such as fit.png would open nowhere.
    if (!/\.svg$/i.test(path)) throw fileError(String(path), 'a plot is written as SVG', 'End the path in .svg')
    const drawn = typeof plot === 'function' ? await run(plot) : plot
    if (drawn?.localName !== 'svg') {
      const remedy = "Write savePlot(plotFit(fitted, data), 'fit.svg')"
      throw failure('OptionError', { place: 'savePlot', problem: `expected a plot, got ${quote(drawn)}`, remedy })
    }
    await writeAtomically(path, drawn.outerHTML)
  })
