export * from './component/prior.js'
export { scaled } from './start/prior.js'
