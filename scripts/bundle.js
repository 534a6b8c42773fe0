// Bundles each entry point into dist/. Node takes longer to load some hundred small modules than to fit a small model.
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { buildSync } from 'esbuild'

const manifest = JSON.parse(readFileSync('package.json', 'utf8'))
// The k-d tree, a development dependency, is bundled: it is a few kilobytes in many modules, which would slow every import.
const { dependencies, optionalDependencies, peerDependencies } = manifest
const external = [
  'stochos',
  'node:*',
  ...Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies }),
]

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

const credit =
  'This package includes parts of @thi.ng/geom-accel and of the @thi.ng packages that it uses, by Karsten Schmidt.'
writeFileSync(
  'dist/THIRD-PARTY-LICENSE',
  `${credit}\n\n${readFileSync('node_modules/@thi.ng/geom-accel/LICENSE', 'utf8')}`,
)
