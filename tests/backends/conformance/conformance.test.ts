import fc from 'fast-check'
import { describe, it } from 'vitest'
import { allBackends } from '../../support/backends.support.js'
import { cases } from './cases.support.js'
import { expectFiniteDifferences, graphOf, precisions } from './harness.support.js'
import { graphFrom, recipes } from './random-programs.support.js'
import { conformance, randomPrograms } from './suite.support.js'

describe('gradients equal finite differences', () => {
  it.each(Object.entries(cases).filter(([, { differentiable }]) => differentiable !== false))(
    '%s',
    (_, { shapes, build }) => {
      expectFiniteDifferences(graphOf(shapes, build))
    },
  )

  it('random programs', () => {
    fc.assert(
      fc.property(recipes, (recipe) => expectFiniteDifferences(graphFrom(recipe))),
      randomPrograms,
    )
  })
})

describe.each(
  allBackends.flatMap((backend) => precisions.map((precision) => ({ backend, precision, name: backend.name }))),
)('$name in $precision', ({ backend, precision }) => {
  it.each(conformance(backend, precision))('%s', (_, check) => check(), 600_000)
})
