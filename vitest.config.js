import { readdirSync, readFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'

const local = (path) => fileURLToPath(new URL(path, import.meta.url))
const { compilerOptions, include: folders } = JSON.parse(readFileSync(local('tsconfig.json'), 'utf8'))

const all = folders.flatMap((folder) =>
  readdirSync(local(folder), { recursive: true })
    .filter((name) => name.endsWith('.test.ts'))
    .map((name) => `${folder}/${name.replaceAll('\\', '/')}`),
)

const isLong = (file) =>
  /\.long\.test\.ts$|^(examples\/(manual\.|tensorflow\.|browser\/)|bench\/papers\/|scripts\/gpu-kit\/)/.test(file)

/** Whether a suite tests more where there is a system BLAS, TensorFlow or a WebGPU adapter. */
const usesOptionalBackends = (file) =>
  /^(src|tests)\/backends\/(cpu\/(dense|threads)|tensorflow|webgpu)\//.test(file) ||
  /\/(backends|available|tensorflow|webgpu)\.support\.js'/.test(readFileSync(local(file), 'utf8'))

/** By mode: `npm test` is quick, and `npm run test:long` long. Plain `vitest` can run any file. */
const suites = {
  quick: all.filter((file) => !isLong(file)),
  long: all.filter((file) => isLong(file) || usesOptionalBackends(file)),
}

export default defineConfig(({ mode }) => ({
  resolve: {
    alias: Object.entries(compilerOptions.paths).map(([name, [path]]) => ({
      find: new RegExp(`^${name}$`),
      replacement: local(path),
    })),
  },
  test: {
    include: suites[mode] ?? all,
    allowOnly: !(mode in suites),
    testTimeout: 120_000,
    // By default Vitest keeps one core free, which on two would double the time.
    maxWorkers: Math.max(2, availableParallelism() - 1),
  },
}))
