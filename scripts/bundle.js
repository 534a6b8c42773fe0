// Bundles each entry point into dist/. Node takes longer to load some hundred small modules than to fit a small model.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { buildSync } from 'esbuild'
import { withoutArrows } from './without-arrows.js'

const manifest = JSON.parse(readFileSync('package.json', 'utf8'))
const { dependencies, optionalDependencies, peerDependencies } = manifest

/**
 * What every import needs is bundled, with its credit: each is a few kilobytes in many modules, which would take longer
 * to load than all of this package. fp-ts stays a dependency, for its types. io-ts is not bundled, since a codec
 * must be an instance of the user's own `Type`.
 */
const bundled = {
  '@thi.ng/geom-accel': '@thi.ng/geom-accel and of the @thi.ng packages that it uses, by Karsten Schmidt',
  '@noble/hashes': '@noble/hashes, by Paul Miller',
  'fp-ts': 'fp-ts, by Giulio Canti',
}
const external = [
  'stochos',
  'node:*',
  ...Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies }).filter((name) => !bundled[name]),
]

const entries = Object.values(manifest.exports).flatMap((entry) => entry.default ?? [])

rmSync('dist', { recursive: true, force: true })
const { outputFiles } = buildSync({
  write: false,
  entryPoints: entries.map((path) => path.replace(/^\.\/dist\/(.*)\.js$/, '$1.ts')),
  outdir: 'dist',
  outbase: '.',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'neutral',
  target: 'node20',
  external,
  // Of a bundled package's ES modules, only what is used is kept.
  mainFields: ['module', 'main'],
  alias: { 'fp-ts/lib': 'fp-ts/es6' },
})

// esbuild leaves some comments as they are, and one character beyond ASCII makes V8 hold and scan a file at two bytes each.
const escaped = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, '0')}`
for (const { path, text } of outputFiles) {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, withoutArrows(text).replace(/[\u0080-\uffff]/g, escaped))
}

const credits = Object.entries(bundled).map(
  ([name, credit]) =>
    `This package includes parts of ${credit}.\n\n${readFileSync(`node_modules/${name}/LICENSE`, 'utf8')}`,
)
writeFileSync('dist/THIRD-PARTY-LICENSE', credits.join('\n\n'))
