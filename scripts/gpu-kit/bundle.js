// npm run bundle:gpu [-- --platform linux-x64] [--out FOLDER]: the checks and the benchmark of webgpu(), in a folder
// that needs nothing but Node and a GPU's driver.
import { cpSync, existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { buildSync } from 'esbuild'

const own = `${process.platform}-${process.platform === 'darwin' ? 'universal' : process.arch}`
const { platform, out } = parseArgs({
  options: { platform: { type: 'string', default: own }, out: { type: 'string', default: 'output/gpu-kit' } },
}).values

const dawn = 'node_modules/webgpu'
if (!existsSync(join(dawn, 'dist', platform))) {
  console.error(`Dawn has no build for ${platform}. Choose from ${readdirSync(join(dawn, 'dist')).join(', ')}.`)
  process.exit(1)
}

buildSync({
  entryPoints: { check: 'scripts/gpu-kit/check.js', bench: 'bench/gpu.ts' },
  outdir: out,
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  logLevel: 'error',
})
writeFileSync(join(out, 'package.json'), '{ "private": true, "type": "module" }\n')
rmSync(join(out, dawn, 'dist'), { recursive: true, force: true })
for (const part of ['package.json', 'index.js', 'LICENSE.md', `dist/${platform}`])
  cpSync(join(dawn, part), join(out, dawn, part), { recursive: true })
console.log(`Copy ${out} to a ${platform} machine, and there run \`node check.js\` and \`node bench.js\`.`)
