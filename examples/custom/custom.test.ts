// Each example checks its definition with the laws, so importing it fails if one is broken.
import { readdirSync, readFileSync } from 'node:fs'
import { expect, it, vi } from 'vitest'

/** Runs an example, and gives a way to read the numbers that it printed. */
const printedBy = async (example: () => Promise<unknown>): Promise<(pattern: RegExp) => number> => {
  let printed = ''
  const log = vi.spyOn(console, 'log').mockImplementation((line) => (printed += `${line}\n`))
  await example().finally(() => log.mockRestore())
  return (pattern) => Number(pattern.exec(printed)?.[1])
}

it('a Gibbs kernel finds a lengthscale that shrinks as e⁻ˣ, and beats a stationary one', async () => {
  const read = await printedBy(() => import('./gibbs-kernel.js'))
  expect(read(/gibbs: .* slope (\S+)/)).toBeCloseTo(-1, 0)
  expect(read(/gibbs: NLL (\S+),/)).toBeLessThan(read(/rbf: NLL (\S+),/))
})

it('a DVIP on staircases explains nine tenths of the variance of some terraces', async () => {
  const read = await printedBy(() => import('./step-prior.js'))
  // The levels −1, 1 and 0 have the shares 0.3, 0.35 and 0.35.
  expect(read(/RMSE (\S+)/) ** 2).toBeLessThan(0.1 * (0.65 - 0.05 ** 2))
})

it('a heteroscedastic likelihood recovers a deviation of 0.2·eˣ', async () => {
  const read = await printedBy(() => import('./heteroscedastic-likelihood.js'))
  // About 50 rows bear on each, so its logarithm has a standard error of 1/√(2·50). Three are allowed.
  expect(Math.abs(Math.log(read(/(\S+) at −1/) / (0.2 / Math.E)))).toBeLessThan(0.3)
  expect(Math.abs(Math.log(read(/(\S+) at 1/) / (0.2 * Math.E)))).toBeLessThan(0.3)
})

it('a smoothing encoder predicts better than anything that ignores the context', async () => {
  const read = await printedBy(() => import('./smoothing-encoder.js'))
  // Even a model that was told each curve's scale s, uniform from 0.1 to 1, would score −E ln s − ½ ln 2πe = −0.67.
  expect(read(/log-density (\S+)/)).toBeGreaterThan(-0.67)
})

it('a tempered objective gives the tempered posterior', async () => {
  const read = await printedBy(() => import('./tempered-objective.js'))
  expect(read(/weight 1: variance (\S+)/)).toBeCloseTo(1 / 5, 3)
  expect(read(/weight 0.25: variance (\S+)/)).toBeCloseTo(1 / 17, 3)
})

it('a seasonal process finds the period of two harmonics', async () => {
  const read = await printedBy(() => import('./seasonal-process.js'))
  expect(read(/period (\S+)/)).toBeCloseTo(1.05, 2)
})

it('a layer of radial basis functions fits a sine alone, and a step in a stack', async () => {
  const read = await printedBy(() => import('./radial-layer.js'))
  // Each explains 99% of the variance: ½ for the sine, and 1 for the step.
  expect(read(/sine: RMSE (\S+)/) ** 2).toBeLessThan(0.005)
  expect(read(/step: RMSE (\S+)/) ** 2).toBeLessThan(0.01)
})

it.each(readdirSync('examples/custom').filter((name) => !name.includes('.test.')))(
  '%s needs nothing but the package, and no cast',
  (name) => {
    const code = readFileSync(`examples/custom/${name}`, 'utf8').replaceAll(/\/\/.*|\/\*.*\*\//g, '')
    expect(code.match(/(?<=from ').*(?=')/g)).toEqual(['stochos', 'stochos/properties'])
    expect(code).not.toMatch(/\bas\b|\bany\b/)
  },
)
