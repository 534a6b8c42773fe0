import { type Backend, gram, Kernel, run } from '../../../src/index.js'
import { tensorflow } from '../../../src/tensorflow/index.js'

/** Why TensorFlow cannot start here, if it cannot. In CI that is a failure, so that nothing is skipped there. */
export const absence: string | undefined = await tensorflow()
  .device()
  .then(
    () => undefined,
    (error: Error) => {
      if (process.env.CI === 'true') throw error
      return error.message
    },
  )

const compilesWithXla = (): Promise<boolean> =>
  run(gram(Kernel.rbf(), [0, 1], [2], { backend: tensorflow({ xla: true }) })).then(
    () => true,
    (error: Error) => {
      if (error.message.includes('has no XLA compiler')) return false
      throw error
    },
  )

/** `tensorflow()`, and with XLA too if this libtensorflow has it. */
export const variants = async (): Promise<Backend[]> =>
  !absence && (await compilesWithXla()) ? [tensorflow(), tensorflow({ xla: true })] : [tensorflow()]
