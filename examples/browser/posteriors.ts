// Three ways from some points to a posterior. Those that train give one after each round, so that it can be watched.
import { type Backend, condition, fit, type Fitted, Kernel, Likelihood, model, Models, Optimizer, Param } from 'stochos'
import { Process, run, Tasks } from 'stochos'

export interface Points {
  readonly x: number[]
  readonly y: number[]
}

export type Posteriors = (points: Points, backend: Backend) => AsyncGenerator<{ fitted: Fitted; note: string }>

// Bounds keep a few points from being taken for noise, or for a flat line.
const gp = model(
  Process.gp(
    Kernel.matern52({
      variance: Param.positive(0.2, { bounds: [0.1, 2] }),
      lengthscale: Param.positive(0.6, { bounds: [0.35, 1.5] }),
    }),
  ),
  Likelihood.gaussian({ variance: Param.positive(0.005, { bounds: [0.001, 0.01] }) }),
)

const exact: Posteriors = async function* (points, backend) {
  const verb = points.x.length > 0 ? fit(gp, points, { backend, steps: 15 }) : condition(gp, points, { backend })
  yield { fitted: await run(verb), note: 'exact' }
}

const dvip = Models.dvip({
  inputs: 1,
  layers: 2,
  standardize: false,
  likelihood: Likelihood.gaussian({ variance: Param.fixed(0.01) }),
})

/** Rounds grow, so that the first picture comes soon. */
const roundsOf = (count: number, longest: number): number[] =>
  Array.from({ length: count }, (_, round) => Math.min(longest, 2 * 3 ** round))

const deep: Posteriors = async function* (points, backend) {
  if (points.x.length === 0) return
  const rounds = roundsOf(10, 300)
  let fitted: Fitted | undefined
  let done = 0
  for (const [seed, steps] of rounds.entries()) {
    const optimizer = Optimizer.adam({ rate: 0.03 * (1 - seed / rounds.length), warmup: 5 })
    fitted = await run(fit(fitted ?? dvip, points, { backend, optimizer, steps, seed }))
    yield { fitted, note: `${(done += steps)} steps on your points` }
  }
}

const dknp = Models.dknp({ inputs: 1, width: 32, heads: 4, rank: 16, divisor: 2, fourier: { count: 8, highest: 10 } })
const curves = Tasks.draw(Models.curves({ kind: 'rbf' }), { context: [1, 15], target: 10, empty: 0.1 })
const lessons = roundsOf(24, 100)

/** The network learns from other curves, so what it has learned stays when the points change. */
const learned: { fitted?: Fitted; rounds: number; steps: number } = { rounds: 0, steps: 0 }

const neural: Posteriors = async function* (points, backend) {
  for (;;) {
    if (learned.fitted) {
      const note = `${learned.steps} steps on random curves, and one pass over your points`
      yield { fitted: await run(condition(learned.fitted, points, { backend })), note }
    }
    if (learned.rounds === lessons.length) return
    const [seed, steps] = [learned.rounds, lessons[learned.rounds]]
    const optimizer = Optimizer.adam({ rate: 0.005 * (1 - seed / lessons.length), warmup: 5 })
    learned.fitted = await run(fit(learned.fitted ?? dknp, curves, { backend, optimizer, steps, seed, batchSize: 12 }))
    learned.rounds++
    learned.steps += steps
  }
}

export const posteriors: Readonly<Record<string, Posteriors>> = { GP: exact, DVIP: deep, DKNP: neural }
