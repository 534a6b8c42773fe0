import { failure } from '../../../dsl/errors.js'
import type { Runner } from './threads/runner.js'

/**
 * The runner, with a `release` of its code and memory once it is disposed and no run is in flight. After a run that failed, a
 * helper may still be at work on them, so they are left to the garbage collector.
 */
export const releasing = (runner: Runner, release: () => void): Runner => {
  let [inFlight, isDisposed] = [0, false]
  return {
    ...runner,
    run: async (...options) => {
      if (isDisposed)
        throw failure('BackendError', {
          place: 'cpu()',
          problem: 'the program has been disposed',
          remedy: 'Compile it again',
        })
      inFlight++
      await runner.run(...options)
      if (--inFlight === 0 && isDisposed) release()
    },
    dispose: () => {
      runner.dispose()
      if (!isDisposed && inFlight === 0) release()
      isDisposed = true
    },
  }
}
