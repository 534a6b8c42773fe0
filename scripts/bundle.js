// Bundles each entry point into dist/. Node takes longer to load some hundred small modules than to fit a small model.
import { readFileSync, rmSync } from 'node:fs'
import { buildSync } from 'esbuild'

const manifest = JSON.parse(readFileSync('package.json', 'utf8'))
// The k-d tree (Apache-2.0, Karsten Schmidt) is a few kilobytes in many modules, which would slow every import.
const { dependencies, optionalDependencies, peerDependencies } = manifest
const packages = Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies })
const external = ['stochos', 'node:*', ...packages.filter((name) => name !== '@thi.ng/geom-accel')]

const entries = Object.values(manifest.exports).flatMap((entry) => entry.default ?? [])

rmSync('dist', { recursive: true, force: true })
buildSync({
  entryPoints: entries.map((path) => path.replace(/^\.\/dist\/(.*)\.js$/, '$1.ts')),
  outdir: 'dist',
  outbase: '.',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'neutral',
  target: 'node20',
  external,
  charset: 'utf8',
})
