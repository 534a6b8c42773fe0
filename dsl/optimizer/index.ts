export { adam } from './adam.js'
export { lbfgs } from './lbfgs.js'
export { define } from './optimizer.js'
