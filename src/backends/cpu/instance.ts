export { compileFunctions, instantiate } from './wasm/instance.js'
