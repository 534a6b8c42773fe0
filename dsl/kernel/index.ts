export { product, productMonoid, scale, sum, sumMonoid } from './algebra.js'
export { brownian, integratedBrownian } from './brownian.js'
export { categorical } from './categorical.js'
export { coregionalize } from './coregionalize.js'
export { arcCosine, linear, polynomial } from './dot-product.js'
export { changePoint, select, warp } from './inputs.js'
export { define, matrix } from './kernel.js'
export { oscillator } from './oscillator.js'
export { fourierFeature } from './spectra.js'
export { spectralMixture } from './spectral-mixture.js'
export {
  constant,
  distance,
  matern12,
  matern32,
  matern52,
  periodic,
  rationalQuadratic,
  rbf,
  squaredDistance,
  white,
} from './stationary.js'
export { terms } from './terms.js'
export { sphere } from './sphere.js'
