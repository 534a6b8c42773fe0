export { grad } from './differentiate.js'
export * from './operations.js'
