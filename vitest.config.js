import { readdirSync, readFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'
import { BaseSequencer } from 'vitest/node'

const local = (path) => fileURLToPath(new URL(path, import.meta.url))
const { compilerOptions, include: folders } = JSON.parse(readFileSync(local('tsconfig.json'), 'utf8'))

const textOf = (file) => readFileSync(local(file), 'utf8')

const all = folders.flatMap((folder) =>
  readdirSync(local(folder), { recursive: true })
    .filter((name) => name.endsWith('.test.ts'))
    .map((name) => `${folder}/${name.replaceAll('\\', '/')}`),
)

const isLong = (file) =>
  /\.long\.test\.ts$|^(examples\/(manual\.|tensorflow\.|browser\/)|bench\/papers\/|scripts\/gpu-kit\/)/.test(file)

/** Whether a suite tests more where there is a system BLAS, binutils, TensorFlow or a WebGPU adapter. */
const usesOptionalBackends = (file) =>
  /^(src|tests)\/backends\/(cpu\/(dense|threads|x86)|tensorflow|webgpu)\//.test(file) ||
  /\/(backends|available|tensorflow|webgpu)\.support\.js'/.test(textOf(file))

/** By mode: `npm test` is quick, and `npm run test:long` long. Plain `vitest` can run any file. */
const suites = {
  quick: all.filter((file) => !isLong(file)),
  long: all.filter((file) => isLong(file) || usesOptionalBackends(file)),
}

/** Whether a suite mocks, looks at the state of its process, or starts a device. */
const needsOwnProcess = (file) =>
  /\bvi\.|\bprocess\.(env|on|exit|listener|memory|cpu|resource|chdir|std)|globalThis|\bgc\b|node:(v8|worker_threads)|(recording|available)\.support/.test(
    textOf(file),
  )

/** By far the longest suites, in order. One that started last would leave the other cores idle. */
const longest = [
  'tests/backends/webgpu/suite.test.ts',
  'tests/package/installed.long.test.ts',
  'examples/browser/page.test.ts',
  'examples/manual.test.ts',
  'tests/backends/webgpu/backend.test.ts',
  'tests/extension/deep-expressions.long.test.ts',
  'tests/backends/conformance/conformance.test.ts',
  'properties/suite/built-ins.test.ts',
  'tests/families/latent-gp.test.ts',
  'bench/papers/papers.test.ts',
  'scripts/gpu-kit/kit.test.ts',
  'tests/serving/surroundings.long.test.ts',
]

class LongestFirst extends BaseSequencer {
  async sort(files) {
    const rankOf = ({ moduleId }) => longest.findIndex((file) => moduleId.endsWith(file)) + 1 || longest.length + 1
    // A worker is kept only from one shared suite to the next, so those stay together, at the end.
    const isShared = ({ project }) => Number(!project.config.isolate)
    return (await super.sort(files)).sort((a, b) => isShared(a) - isShared(b) || rankOf(a) - rankOf(b))
  }
}

const projectOf = (test) => ({
  resolve: {
    alias: Object.entries(compilerOptions.paths).map(([name, [path]]) => ({
      find: new RegExp(`^${name}$`),
      replacement: local(path),
    })),
  },
  test: { testTimeout: 120_000, ...test },
})

/** Most quick suites share their workers. For each, loading the library again would take a second, and optimising it longer. */
const quickProjects = [true, false].map((isolate) =>
  projectOf({
    name: isolate ? 'alone' : 'together',
    isolate,
    allowOnly: false,
    include: suites.quick.filter((file) => needsOwnProcess(file) === isolate),
  }),
)

export default defineConfig(({ mode }) =>
  projectOf({
    ...(mode === 'quick' ? { projects: quickProjects } : { include: suites[mode] ?? all }),
    allowOnly: !(mode in suites),
    // By default Vitest keeps one core free, which on two would double the time.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    sequence: { sequencer: LongestFirst },
  }),
)
