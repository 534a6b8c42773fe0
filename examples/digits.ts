// Handwritten digits, by a two-layer DVIP whose first prior is convolutional. It draws the digits that it is least sure of.
import { fit, Likelihood, Models, predict, progressBar, run, score } from 'stochos'
import { savePlot } from 'stochos/files'
import { plotImages } from 'stochos/plot'
import { readMnist } from './support/mnist.js'

const [train, test] = [readMnist('train', 20_000), readMnist('t10k', 2000)]
const classifier = Models.dvip({
  inputs: 784,
  layers: 2,
  image: { height: 28, width: 28 },
  likelihood: Likelihood.multiclass({ classes: 10 }),
})

const fitted = await run(fit(classifier, train, { steps: 2000, precision: 'float32', onProgress: progressBar() }))
const { accuracy, logLikelihood } = await run(score(fitted, test, { paths: 20 }))
console.log(
  `On ${test.y.length} unseen digits: accuracy ${(100 * accuracy).toFixed(1)}%, log-likelihood ${logLikelihood.toFixed(3)}`,
)

const { labels, probabilities } = await run(predict(fitted, test.x, { paths: 20 }))
const ranked = labels
  .map((label, row) => ({ label, row, chance: probabilities[row][label] }))
  .sort((first, second) => second.chance - first.chance)
const shown = [...ranked.slice(0, 10), ...ranked.slice(-20)]
const images = shown.map(({ row }) => test.x[row])
const figure = plotImages(images, {
  title: 'The surest ten digits, then the least sure twenty, with mistakes in red',
  captions: shown.map(({ label, chance }) => `${label} at ${Math.round(100 * chance)}%`),
  highlight: shown.flatMap(({ label, row }, place) => (label === test.y[row] ? [] : place)),
  range: [1, 0],
  columns: 10,
})
await run(savePlot(figure, 'output/digits.svg'))
console.log('Wrote output/digits.svg')
