// npm run paper:uci -- fidelity|breadth|baselines|beyond --data FOLDER: the DVIP paper's regressions.
// docs/dvip-paper.md has the method.
import { fit, Implicit, Kernel, type Model, Models, run, score } from 'stochos'
import { openStudy, timed } from './study.js'
import { errorsApart, estimateOf, printTable, showEstimate } from './tables.js'
import { published, readSplit, readSplits, sets } from './uci-data.js'

type Design = { readonly inputs: number; readonly recipe: 'short' | 'published' }

type Presets = Readonly<Record<string, (design: Design) => Model>>

const compared: Presets = {
  SGP: (design) => Models.svgp(design),
  VIP: (design) => Models.vip(design),
  'VIP 200': (design) => Models.vip({ ...design, prior: Implicit.bayesianNetwork({ hidden: [200, 200] }) }),
  ...Object.fromEntries(
    [2, 3, 4, 5].map((layers) => [`DVIP ${layers}`, (design: Design) => Models.dvip({ ...design, layers })]),
  ),
  'DGP 3': (design) => Models.dgp({ ...design, layers: 3 }),
}

/** One lengthscale for all inputs, as in the deep GP authors' code. It starts where the presets' own do. */
const withOneLengthscale = (design: Design) => ({
  ...design,
  kernel: ({ inputs }: { inputs: number }) =>
    Kernel.rbf({ lengthscale: design.recipe === 'published' ? 1 : Math.sqrt(inputs) }),
})

const models: Presets = {
  ...compared,
  'SGP isotropic': (design) => Models.svgp(withOneLengthscale(design)),
  'DGP 3 isotropic': (design) => Models.dgp({ ...withOneLengthscale(design), layers: 3 }),
}
const baselines = ['SGP', 'SGP isotropic', 'DGP 3', 'DGP 3 isotropic']

const parts = {
  fidelity: { recipe: 'published', steps: 150_000, splits: 5, sets: ['energy', 'boston'], models: ['DVIP 3'] },
  breadth: { recipe: 'short', steps: 10_000, splits: 3, sets, models: Object.keys(compared) },
  baselines: { recipe: 'short', steps: 10_000, splits: 3, sets, models: baselines },
  beyond: { recipe: 'short', steps: 30_000, splits: 20, sets, models: ['DVIP 3'] },
} as const

/** A step of the wide prior costs as much as fifty of the others, so unless it is asked for it runs on these alone. */
const wideSets: readonly string[] = ['energy', 'kin8nm']

/** Their test sets are large, so that five splits stand for all twenty. No study takes more unless it is asked to. */
const largeSets: readonly string[] = ['power', 'protein', 'naval', 'kin8nm']

const study = await openStudy('uci', Object.keys(parts), ['data', 'recipe', 'steps', 'splits', 'sets', 'models'])
const usual = parts[study.part as keyof typeof parts]
const [recipe] = study.choice('recipe', ['short', 'published'], [usual.recipe])
const steps = study.count('steps', recipe === 'published' ? parts.fidelity.steps : usual.steps)
const splits = Array.from({ length: study.count('splits', usual.splits) }, (_, split) => split)
const [chosenSets, chosenModels] = [
  study.choice('sets', sets, usual.sets),
  study.choice('models', Object.keys(models), usual.models),
]

const trainAndScore = async (set: string, model: string, split: number) => {
  const { train, test } = readSplit(study.text('data'), set, split)
  const subject = models[model]({ inputs: train.x[0].length, recipe })
  const [fitted, times] = await timed(() => run(fit(subject, train, { ...study.on, steps, seed: split })))
  const { rmse, nll, crps } = await run(score(fitted, test))
  return { rmse, nll, crps, ...times, stopReason: fitted.stopReason }
}

/** A set with fewer splits than were asked for gives all that it has. */
const mostSplits = (set: string): number => {
  if (!study.text('splits')) return largeSets.includes(set) ? 5 : Infinity
  return study.text('data') ? readSplits(study.text('data'), set).length : Infinity
}
const limits = chosenSets.map((set) => [set, mostSplits(set)] as const)

// Splits come outermost, so that a study that is cut short has some of every cell.
const runs: (Awaited<ReturnType<typeof trainAndScore>> & { set: string; model: string })[] = []
for (const split of splits) {
  for (const [set, most] of limits) {
    if (split >= most) continue
    for (const model of chosenModels) {
      if (model === 'VIP 200' && !study.text('models') && !wideSets.includes(set)) continue
      const result = await study.kept({ set, model, split, recipe, steps }, () => trainAndScore(set, model, split))
      if (result) runs.push({ ...result, set, model })
    }
  }
}

const scores = ['rmse', 'nll', 'crps'] as const
const runsOf = (set: string, model: string): typeof runs => runs.filter((one) => one.set === set && one.model === model)
const ours = (set: string, name: (typeof scores)[number] | 'cpuSeconds', model: string) =>
  estimateOf(runsOf(set, model).map((one) => one[name]))
const theirs = (set: string, name: (typeof scores)[number], model: string) =>
  published(set, name, model.replace(' isotropic', ''))
const budget = `${steps} steps of the ${recipe} recipe, in ${study.on.precision}`

if (chosenModels.length === 1) {
  const [model] = chosenModels
  const cells = (set: string, name: (typeof scores)[number]): string[] => {
    const both = [ours(set, name, model), theirs(set, name, model)] as const
    return [
      ...both.map(showEstimate),
      errorsApart(...both)
        .toFixed(1)
        .replace('-', '−')
        .replace('NaN', '–'),
    ]
  }
  printTable(`${model}, ${budget}. A gap is ours less the published, in standard errors of that difference.`, [
    ['Set', 'Splits', ...scores.flatMap((name) => [name.toUpperCase(), 'Published', 'Gap']), 'CPU seconds'],
    ...chosenSets.map((set) => [
      set,
      runsOf(set, model).length,
      ...scores.flatMap((name) => cells(set, name)),
      showEstimate([ours(set, 'cpuSeconds', model)[0], 0]),
    ]),
  ])
} else {
  for (const name of [...scores, 'cpuSeconds'] as const) {
    const cell = (set: string, model: string): string =>
      name === 'cpuSeconds'
        ? showEstimate([ours(set, name, model)[0], 0])
        : `${showEstimate(ours(set, name, model))} (${showEstimate([theirs(set, name, model)[0], 0])})`
    printTable(
      name === 'cpuSeconds'
        ? 'CPU seconds to train'
        : `${name.toUpperCase()} after ${budget}, and in brackets as published`,
      [['Set', ...chosenModels], ...chosenSets.map((set) => [set, ...chosenModels.map((model) => cell(set, model))])],
    )
  }
}
const diverged = runs.filter(({ stopReason }) => stopReason !== 'step limit')
console.log(
  `\n${runs.length} runs, of which ${diverged.length} ended early. ${diverged.map(({ set, model }) => `${model} on ${set}.`).join(' ')}`,
)
