// npm run paper:classify -- mnist|rectangles [--data FOLDER]: the DVIP paper's images. docs/dvip-paper.md has the method.
import { type ClassScores, fit, Kernel, Likelihood, type Model, Models, run, score } from 'stochos'
import { readMnist } from '../../examples/support/mnist.js'
import { type Labelled, makeRectangles, readRectangles } from './rectangles.js'
import { openStudy, timed } from './study.js'
import { estimateOf, printTable, showEstimate } from './tables.js'

/** Accuracy in percent, and the mean log-likelihood, from Ortega (2022). */
const published: Readonly<Record<string, Readonly<Record<string, readonly [number, number]>>>> = {
  mnist: { SGP: [96.33, -0.138], VIP: [98.14, -0.133], 'DVIP 2': [98.57, -0.075], 'DVIP 3': [98.38, -0.081] },
  rectangles: { SGP: [73.64, -0.526], VIP: [85.5, -0.349], 'DVIP 2': [87.92, -0.294], 'DVIP 3': [88.4, -0.28] },
}

const study = await openStudy('classify', ['mnist', 'rectangles'], ['data', 'recipe', 'steps', 'seeds', 'models'])
const [isMnist, folder] = [study.part === 'mnist', study.text('data')]
const set = isMnist || folder ? study.part : 'generated rectangles'
const [recipe] = study.choice('recipe', ['short', 'published'], ['short'])
const steps = study.count('steps', recipe === 'published' ? (isMnist ? 150_000 : 20_000) : isMnist ? 10_000 : 3000)

const likelihood: Likelihood<string, number> = isMnist ? Likelihood.multiclass({ classes: 10 }) : Likelihood.bernoulli()
const design = { inputs: 784, likelihood, recipe, standardize: false }
const image = { height: 28, width: 28 }
// The preset's lengthscales suit standardised columns. Raw pixels spread by about 0.2, so these are about 0.2·√784.
const kernel = Kernel.rbf({ lengthscale: Array.from({ length: design.inputs }, () => 5) })
const models: Readonly<Record<string, Model<number>>> = {
  SGP: Models.svgp({ ...design, kernel }),
  VIP: Models.vip({ ...design, image }),
  'DVIP 2': Models.dvip({ ...design, image, layers: 2 }),
  'DVIP 3': Models.dvip({ ...design, image, layers: 3 }),
}
const chosen = study.choice('models', Object.keys(models), Object.keys(models).slice(isMnist ? 1 : 0))

const read = (): [train: Labelled, test: Labelled] => {
  if (isMnist) return [readMnist('train', 60_000), readMnist('t10k', 10_000)]
  return folder
    ? [readRectangles(folder, 'train'), readRectangles(folder, 'test')]
    : [makeRectangles(12_000, 1), makeRectangles(5000, 2)]
}

let data: ReturnType<typeof read> | undefined
const trainAndScore = async (model: string, seed: number) => {
  const [train, test] = (data ??= read())
  const [fitted, times] = await timed(() => run(fit(models[model], train, { ...study.on, steps, seed })))
  // The likelihood is chosen at run time, so the types cannot know that these are a classifier's scores.
  const scores: unknown = await run(score(fitted, test, { paths: recipe === 'short' ? 20 : 100 }))
  const { accuracy, logLikelihood } = scores as ClassScores
  return { percent: 100 * accuracy, logLikelihood, tests: test.y.length, ...times, stopReason: fitted.stopReason }
}

const rows = [['Model', 'Runs', 'Accuracy, %', 'Published', 'Log-likelihood', 'Published', 'CPU seconds']]
for (const model of chosen) {
  const runs: Awaited<ReturnType<typeof trainAndScore>>[] = []
  for (let seed = 0; seed < study.count('seeds', 1); seed++) {
    const result = await study.kept({ set, model, recipe, steps, seed }, () => trainAndScore(model, seed))
    if (result) runs.push(result)
  }
  const [percent, logLikelihood, [seconds]] = (['percent', 'logLikelihood', 'cpuSeconds'] as const).map((name) =>
    estimateOf(runs.map((one) => one[name])),
  )
  // One run has only the binomial error of its test set.
  const error = runs.length === 1 ? Math.sqrt((percent[0] * (100 - percent[0])) / runs[0].tests) : percent[1]
  const theirs = published[set]?.[model].map((value) => String(value).replace('-', '−')) ?? ['–', '–']
  rows.push([
    model,
    String(runs.length),
    showEstimate([percent[0], error]),
    theirs[0],
    showEstimate(logLikelihood),
    theirs[1],
    showEstimate([seconds, 0]),
  ])
}
printTable(
  `${set}, after ${steps} steps of the ${recipe} recipe${set in published ? '' : '. No published figure is comparable.'}`,
  rows,
)
