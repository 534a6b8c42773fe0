// npm run browser [-- PORT]: bundles the page, with no shims for Node, and serves it to this machine.
import { fileURLToPath } from 'node:url'
import { context } from 'esbuild'

const folder = fileURLToPath(new URL('.', import.meta.url))
const bundler = await context({
  entryPoints: [`${folder}main.ts`],
  outdir: folder,
  write: false,
  bundle: true,
  format: 'esm',
  platform: 'browser',
  logLevel: 'warning',
})
const { port } = await bundler.serve({
  servedir: folder,
  host: '127.0.0.1',
  port: process.argv[2] === undefined ? undefined : Number(process.argv[2]),
})
console.log(`Open http://127.0.0.1:${port}/`)
