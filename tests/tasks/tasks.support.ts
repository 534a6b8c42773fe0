import { expect } from 'vitest'
import { type StreamKey, takeTasks, type CheckedTask } from '../../src/data/tasks.js'
import type { Tasks } from '../../src/index.js'
import { average, covarianceOf } from '../support/textbook.support.js'

export const upTo = (count: number): number[] => Array.from({ length: count }, (_, place) => place)

export const firstOf = (tasks: Tasks, count: number, stream?: Partial<StreamKey>): Promise<CheckedTask[]> =>
  takeTasks(tasks.open({}, { seed: 0, use: 'testing', ...stream }), upTo(count))

/** The mean of independent terms is within four standard errors, which fails by chance once in 16,000 seeds. */
export const expectMean = (terms: readonly number[], expected: number): void =>
  expect(Math.abs(average(terms) - expected)).toBeLessThan(4 * Math.sqrt(covarianceOf(terms, terms) / terms.length))
