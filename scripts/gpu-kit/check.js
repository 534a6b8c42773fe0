// node check.js [WORDS]: the backend's whole suite on this machine's adapter, or the checks whose names hold the words.
import { suiteFor } from '../../tests/backends/webgpu/suite.support.js'
import { webgpu } from 'stochos/webgpu'

const words = process.argv.slice(2).join(' ')
const chosen = Object.entries(suiteFor(webgpu()))
  .flatMap(([part, checks]) => checks.map(([name, check]) => [`${part}: ${name}`, check]))
  .filter(([name]) => name.includes(words))

console.log(await webgpu().adapter())
let passed = 0
for (const [name, check] of chosen) {
  const started = performance.now()
  const fault = await check().then(
    () => void passed++,
    (error) => [error.message, error.cause?.message].filter(Boolean).join('\n'),
  )
  console.log(`${fault === undefined ? 'ok  ' : 'FAIL'} ${name} (${Math.round(performance.now() - started)} ms)`)
  if (fault) console.log(fault)
}
console.log(`${passed} of ${chosen.length} checks passed.`)
process.exitCode = passed > 0 && passed === chosen.length ? 0 : 1
