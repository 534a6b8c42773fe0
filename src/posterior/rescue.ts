import { failure, isStochosError } from '../../dsl/errors.js'
import { cpu } from '../backends/cpu/index.js'
import { type Fitted, fittedFrom } from '../model/fitted.js'
import type { ModelState } from '../model/state.js'
import type { Point } from '../training/training-run.js'
import type { TrainedState } from './trained.js'

declare module '../../dsl/errors.js' {
  interface BackendDetails {
    /** If a fit was under way: the model at the last parameters that reached the host, on `cpu()`. */
    readonly fitted?: Fitted<number>
  }
}

const recovery =
  "The error's `fitted` has the fit's last parameters, on cpu(): give it to fit, with a backend, to go on"

/** Runs a fit. If its backend fails, as when a device is lost, the error carries the model at the last point given to `onPoint`. */
export const withRescue = async <Result>(
  trainedAt: (reached: { point: Point }) => TrainedState,
  posterior: (trained: TrainedState) => Promise<ModelState>,
  work: (onPoint: (point: Point) => void) => Promise<Result>,
): Promise<Result> => {
  let point: Point | undefined
  try {
    return await work((reached) => (point = reached))
  } catch (thrown) {
    if (!(isStochosError(thrown) && thrown._tag === 'BackendError' && point)) throw thrown
    const lost = trainedAt({ point })
    const onCpu = { ...lost, environment: { ...lost.environment, backend: cpu() } }
    // Data too large for cpu() must not cost the parameters.
    const [rescued, advice] = await posterior(onCpu).then(
      (state) => [state, recovery] as const,
      () => [onCpu, `${recovery}. Until then it is conditioned on no data`] as const,
    )
    const faults = thrown.faults.map((fault) => ({ ...fault, remedy: `${fault.remedy}. ${advice}` }))
    // Not enumerable, or an uncaught error would print every weight.
    throw Object.defineProperty(failure('BackendError', faults), 'fitted', { value: fittedFrom(rescued) })
  }
}
