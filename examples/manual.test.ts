import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import ts from 'typescript'
import { afterAll, expect, it, vi } from 'vitest'
import { blocks as manualBlocks, pages } from './manual.support.js'
import { skipsTensorflow } from './support/tensorflow.support.js'
import { skipsWebgpu } from './support/webgpu.support.js'

// The blocks must lie inside the project to find its packages.
mkdirSync('output', { recursive: true })
const folder = mkdtempSync(resolve('output', 'manual-'))
afterAll(() => rmSync(folder, { recursive: true }))

const root = process.cwd()
const blocks = manualBlocks.map((block) => ({ ...block, file: resolve(folder, block.fileName) }))
for (const { file, code } of blocks) writeFileSync(file, code)

it('every block of the manual compiles', () => {
  const { options } = ts.parseJsonConfigFileContent(
    ts.readConfigFile('tsconfig.json', ts.sys.readFile).config,
    ts.sys,
    resolve('.'),
  )
  const program = ts.createProgram(
    blocks.map(({ file }) => file),
    options,
  )
  const faults = blocks.flatMap(({ title, file }) =>
    ts
      .getPreEmitDiagnostics(program, program.getSourceFile(file))
      .map(({ messageText }) => `${title}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`),
  )
  expect(blocks.length).toBeGreaterThan(0)
  expect(faults).toEqual([])
})

it('the README lists every page', () => {
  const table = readFileSync('README.md', 'utf8').split('## Manual')[1]
  expect(pages.slice(1).filter((page) => !table.includes(`](${page})`))).toEqual([])
})

/** The words and elements of a picture, and apart from them its numbers. */
const partsOf = (path: string): { skeleton: string; numbers: number[] } => {
  const [svg, number] = [readFileSync(path, 'utf8'), /-?\d+(?:\.\d+)?/g]
  return { skeleton: svg.replace(number, '#'), numbers: Array.from(svg.matchAll(number), Number) }
}

const expectPictureOfReadme = (): void => {
  const [drawn, shown] = ['output/warming.svg', resolve(root, 'docs/images/warming.svg')].map(partsOf)
  expect(drawn.skeleton).toBe(shown.skeleton)
  // Another BLAS stops the optimiser at slightly different parameters. Less than half a pixel cannot be seen.
  expect(Math.max(...drawn.numbers.map((value, place) => Math.abs(value - shown.numbers[place])))).toBeLessThan(0.5)
}

// Each block starts in a folder that holds only packages, as a new user's does, and its files go with that folder.
it.for(blocks)('$title runs', async ({ page, file, code }, { skip, onTestFinished }) => {
  skip(/\btensorflow\(/.test(code) && skipsTensorflow, 'TensorFlow is not installed')
  skip(/\bwebgpu\(/.test(code) && skipsWebgpu, 'WebGPU has no adapter')
  const scratch = mkdtempSync(join(tmpdir(), 'stochos-manual-'))
  onTestFinished(() => {
    process.chdir(root)
    rmSync(scratch, { recursive: true })
  })
  symlinkSync(resolve(root, 'node_modules'), join(scratch, 'node_modules'), 'junction')
  process.chdir(scratch)
  vi.spyOn(console, 'log').mockImplementation(() => undefined)
  await expect(import(file)).resolves.toBeDefined()
  if (page === 'README.md') expectPictureOfReadme()
})
