import { readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import { fit, Kernel, Likelihood, model, Models, Process, run, Tasks } from '../../src/index.js'

const drawnWith = (lengthscale: number): Tasks =>
  Tasks.draw(model(Process.gp(Kernel.rbf({ lengthscale, variance: 1 })), Likelihood.gaussian({ variance: 0.01 })))

const holding = (bytes?: Uint8Array) => ({
  everySeconds: 0,
  read: async () => bytes,
  write: async (written: Uint8Array) => void (bytes = written),
})

const fitTo = (lengthscale: number, checkpoint: ReturnType<typeof holding>) =>
  run(
    fit(Models.cnp({ inputs: 1, width: 2 }), drawnWith(lengthscale), {
      steps: 4,
      batchSize: 3,
      precision: 'float64',
      checkpoint,
    }),
  )

describe('a checkpoint of a fit to drawn tasks', () => {
  it('resumes from release 0.1.0, whose draws agree to seven digits, and ends where that release did', async () => {
    const released = readFileSync(new URL('fixtures/drawn-tasks-0.1.0.checkpoint', import.meta.url))
    expect((await fitTo(0.5, holding(released))).history[4]).toBeCloseTo(-2.755177151181514, 6)
  })

  it('is kept through a change in the last bits of the draws, and refused for another prior', async () => {
    const checkpoint = holding()
    const { history } = await fitTo(0.5, checkpoint)
    expect((await fitTo(0.5 + 1e-14, checkpoint)).history).toEqual(history)
    await expect(fitTo(0.51, checkpoint)).rejects.toThrow('differs in its data')
  })
})
