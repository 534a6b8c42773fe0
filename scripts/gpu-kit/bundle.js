// npm run bundle:gpu [-- --platform linux-x64] [--out FOLDER]: the checks and the benchmark of webgpu(), as a folder
// and as FOLDER.tar.xz. For this machine's platform they need nothing but a GPU's driver, and for another also Node.
import { execFileSync } from 'node:child_process'
import { cpSync, existsSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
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
  entryPoints: {
    check: 'scripts/gpu-kit/check.js',
    bench: 'scripts/gpu-kit/bench.ts',
    report: 'scripts/gpu-kit/report.js',
  },
  outdir: out,
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  external: ['webgpu'],
  logLevel: 'error',
})
writeFileSync(join(out, 'package.json'), '{ "private": true, "type": "module" }\n')
rmSync(join(out, dawn, 'dist'), { recursive: true, force: true })
for (const part of ['package.json', 'index.js', 'LICENSE.md', `dist/${platform}`])
  cpSync(join(dawn, part), join(out, dawn, part), { recursive: true })
for (const file of ['run', 'peers.py']) cpSync(join('scripts/gpu-kit', file), join(out, file))

const loader = `/usr/lib/${process.arch === 'x64' ? 'x86_64' : 'aarch64'}-linux-gnu/libvulkan.so.1`
const [node, ownLoader] = [join(out, 'bin', basename(process.execPath)), join(out, 'lib', basename(loader))]
for (const file of [node, ownLoader]) rmSync(file, { force: true })
if (platform === own) cpSync(process.execPath, node, { dereference: true })
if (platform === own && existsSync(loader)) cpSync(loader, ownLoader, { dereference: true })
const lacking = [!existsSync(node) && 'Node', platform.startsWith('linux') && !existsSync(ownLoader) && 'libvulkan1']

const archive = `${resolve(out)}.tar.xz`
execFileSync('tar', ['-cJf', archive, '-C', dirname(archive), basename(resolve(out))], {
  env: { XZ_OPT: '-3 -T0', ...process.env },
})
const command = platform.startsWith('win32') ? 'node report.js' : './run'
console.log(
  `Unpack ${archive} (${Math.ceil(statSync(archive).size / 2 ** 20)} MiB) on a ${platform} machine, and there run \`${command}\`.`,
)
if (lacking.some(Boolean)) console.log(`That machine needs ${lacking.filter(Boolean).join(' and ')} of its own.`)
