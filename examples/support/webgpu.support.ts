import { webgpu } from 'stochos/webgpu'

/** Tests of WebGPU are skipped where it has no adapter. In CI they run, and fail. */
export const skipsWebgpu: boolean =
  process.env.CI !== 'true' &&
  (await webgpu()
    .adapter()
    .then(
      () => false,
      () => true,
    ))
