export { denseEvidence, densePosterior, lessExplained, lowRankEvidence, lowRankPosterior } from './conditioning.js'
export { leaveOneOut, logDensity, normalLogDensity } from './density.js'
export { addNoise, asDense, covariance, dense, diagonal, lowRank, masked, select, variance } from './gaussian.js'
export { sample } from './sampling.js'
