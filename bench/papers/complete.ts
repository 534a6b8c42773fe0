// npm run paper:complete -- mnist|colour [--data FOLDER]: the DKNP paper's image completion. docs/dknp-paper.md has the method.
import { join } from 'node:path'
import { fit, type Model, Models, run, score, Tasks } from 'stochos'
import { drawCompletions } from './completion-pictures.js'
import { readColourImages, readDigits } from './image-sets.js'
import { openStudy, timed } from './study.js'
import { printTable, showEstimate } from './tables.js'

/** On CelebA: allJoint for the DKNP, and allMarg for the others. */
const published = { CNP: '2.280', ANP: '3.471', DKNP: '3.951' }

const study = await openStudy('complete', ['mnist', 'colour'], ['data', 'recipe', 'steps', 'tests', 'models'])
const [recipe] = study.choice('recipe', ['short', 'published'], ['short'])
const isShort = recipe === 'short'
const { shape, train, test } = study.part === 'mnist' ? readDigits() : await readColourImages(study.text('data'))
// The paper's 200 epochs are of batches of 100.
const steps = study.count('steps', isShort ? 4000 : 2 * train.length)
const count = study.count('tests', 1000)

// A stroke is about 0.2 wide where x runs from −1 to 1, and a wave twice as long has the frequency 2π/0.4 ≈ 16.
const size = isShort ? { width: 64, fourier: { count: 8, highest: 16 } } : { depths: 'images' as const }
const plain = { inputs: 2, outputs: shape.channels, recipe, ...size }
const attentive = { ...plain, ...(isShort && { heads: 4, divisor: 4 }) }
const models: Readonly<Record<keyof typeof published, Model<number>>> = {
  CNP: Models.cnp(plain),
  ANP: Models.anp(attentive),
  DKNP: Models.dknp({ ...attentive, ...(isShort && { rank: 32 }) }),
}

const trainAndScore = async (model: keyof typeof models) => {
  // Tasks of at most 120 points, and not 199, cost less than half. Those with one pixel or none train the prior.
  const tasks = Tasks.images(train, {
    ...shape,
    ...(isShort && { context: [1, 100], target: [3, 100], total: 120, empty: 0.1 }),
  })
  const [fitted, times] = await timed(() => run(fit(models[model], tasks, { ...study.on, steps })))
  if (model === 'DKNP') await drawCompletions(fitted, test, shape, join(study.pictures, study.part))
  return {
    ...(await run(score(fitted, Tasks.images(test, shape), { count }))),
    ...times,
    stopReason: fitted.stopReason,
  }
}

const names = ['allJoint', 'allMarg', 'tgtJoint', 'tgtMarg'] as const
const rows = [['Model', ...names, 'Published, on CelebA', 'CPU seconds']]
for (const model of study.choice('models', ['CNP', 'ANP', 'DKNP'] as const)) {
  const key = { set: study.part, images: train.length, model, recipe, steps, count }
  const result = await study.kept(key, () => trainAndScore(model))
  if (!result) continue
  const scores = names.map((name) => showEstimate([result[name], result.standardError[name]]))
  rows.push([model, ...scores, study.part === 'colour' ? published[model] : '–', result.cpuSeconds.toFixed(0)])
}
printTable(`${study.part}, with a floor of 0.1, on ${count} tasks after ${steps} steps of the ${recipe} recipe`, rows)
