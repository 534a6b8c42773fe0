import { webgpu } from '../../../src/backends/webgpu/index.js'

/** Why WebGPU cannot start here, if it cannot. In CI that is a failure, so that nothing is skipped there. */
export const absence: string | undefined = await webgpu()
  .adapter()
  .then(
    () => undefined,
    (error: Error) => {
      if (process.env.CI === 'true') throw error
      return error.message
    },
  )
