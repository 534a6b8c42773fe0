import { readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import { allBackends } from '../support/backends.support.js'
import { condition, evaluate, gram, Kernel, Objective, Param, predict, run } from '../../src/index.js'
import { expectClose } from '../support/expectations.support.js'
import { gp } from '../support/problems.support.js'
import { diagonalOf } from '../support/textbook.support.js'

type BaseKernel =
  'rbf' | 'matern12' | 'matern32' | 'matern52' | 'rationalQuadratic' | 'periodic' | 'linear' | 'polynomial'

type Tree =
  | { kernel: 'sum' | 'product'; parts: Tree[] }
  | { kernel: 'select'; columns: number[]; of: Tree }
  | { kernel: BaseKernel }

interface Case {
  name: string
  kernel: Tree
  x: number[][]
  y: number[]
  noiseVariance: number
  xNew: number[][]
  cross: number[][]
  logMarginalLikelihood: number
  gradientNoiseVariance: number
  leaveOneOut: number
  mean: number[]
  latentCovariance: number[][]
}

/** Zero-mean regressions, computed in float64 by GPyTorch 1.14. */
const cases: Case[] = JSON.parse(readFileSync(new URL('fixtures/gp.json', import.meta.url), 'utf8'))

/** GPyTorch's own distances are no more accurate than this. */
const tolerance = 1e-6

const kernelOf = (tree: Tree): Kernel => {
  if ('parts' in tree) return Kernel[tree.kernel](...tree.parts.map(kernelOf))
  if ('of' in tree) return Kernel.select(tree.columns)(kernelOf(tree.of))
  const { kernel, ...options } = tree
  return Kernel[kernel](options)
}

it('has all 22 reference cases', () => {
  expect(cases).toHaveLength(22)
})

describe.each(allBackends)('the reference cases on $name', (backend) => {
  it.each(cases)('$name', async ({ x, y, xNew, noiseVariance, ...expected }) => {
    const kernel = kernelOf(expected.kernel)
    const regression = gp(kernel, Param.positive(noiseVariance, { name: 'noise' }))
    expectClose(await run(gram(kernel, x, xNew, { backend })), expected.cross, tolerance)

    const exact = await run(evaluate(regression, { x, y }, { backend }))
    expectClose(exact.value, expected.logMarginalLikelihood, tolerance)
    expectClose(exact.gradient.noise, expected.gradientNoiseVariance, tolerance)
    const leftOut = await run(evaluate(regression, { x, y }, { backend, objective: Objective.leaveOneOut() }))
    expectClose(leftOut.value, expected.leaveOneOut, tolerance)

    const fitted = await run(condition(regression, { x, y }, { backend }))
    const { mean, latentCovariance: covariance } = expected
    const variance = diagonalOf(covariance)
    const joint = await run(predict(fitted, xNew, { latent: true, covariance: true }))
    expectClose(joint, { mean, variance, covariance }, tolerance)
    const observed = await run(predict(fitted, xNew))
    expectClose(observed, { mean, variance: variance.map((value) => value + noiseVariance) }, tolerance)
    expect([...exact.jitter, ...leftOut.jitter, ...fitted.jitter]).toEqual([])
  })
})
