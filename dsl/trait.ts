// What a process, a likelihood or an encoder can be, and so what an objective can need.
export { bootstrapPath, latentPath } from './encoder/encoder.js'
export { gaussianNoise } from './likelihood/likelihood.js'
export { amortized, closedForm, linear, sequential, variational } from './process/process.js'
