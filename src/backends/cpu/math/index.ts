export { mathImports } from '../wasm/imports.js'
