import { erfc } from './erfc.js'
import { exp, expm1, tanh } from './exponential.js'
import { digamma, logGamma } from './gamma.js'
import { log, log1p } from './logarithm.js'
import { random } from './random.js'
import { atan, cos, sin } from './trigonometric.js'

/** The elementwise functions that no target has an accurate instruction for. A lane's result depends on that lane alone. */
export const laneFunctions = {
  exp,
  expm1,
  log,
  log1p,
  tanh,
  sin,
  cos,
  atan,
  erfc,
  logGamma,
  digamma,
  random,
} as const
