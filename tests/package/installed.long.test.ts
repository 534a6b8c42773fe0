import { execFile } from 'node:child_process'
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import { blocks } from '../../examples/manual.support.js'
import { skipsTensorflow } from '../../examples/support/tensorflow.support.js'
import { skipsWebgpu } from '../../examples/support/webgpu.support.js'
import { build, installPacked, programsIn } from './installed.support.js'

let project = ''
beforeAll(() => void (project = installPacked()), 300_000)
afterAll(() => rmSync(project, { recursive: true, force: true }))

const copied = (folder: string, name: string): string => {
  cpSync(folder, join(project, name), { recursive: true })
  return join(project, name)
}

describe('against the packed declarations', () => {
  it('the manual compiles', () => {
    const folder = join(project, 'manual')
    mkdirSync(folder)
    for (const { fileName, code } of blocks) writeFileSync(join(folder, fileName), code)
    expect(programsIn(folder)).not.toEqual([])
    expect(build(folder)).toBe('')
  })

  it('the examples compile', () => {
    expect(build(copied('examples', 'examples'))).toBe('')
  })

  it('a name that the package lacks does not compile', () => {
    const folder = join(project, 'wrong')
    mkdirSync(folder)
    writeFileSync(join(folder, 'internal.ts'), "import { cpu } from 'stochos'\nvoid cpu().compile\n")
    expect(build(folder)).toContain("Property 'compile' does not exist")
  })
})

it("the packed codecs are instances of the user's own io-ts", async () => {
  const program = `
    import * as t from 'io-ts'
    import { Setting, Spec } from 'stochos'
    console.log([Spec.codec(), Setting.finiteNumber].map((codec) => codec instanceof t.Type).join())`
  const running = promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], { cwd: project })
  expect((await running).stdout).toBe('true,true\n')
})

// The fixtures are the release's manual, its custom definitions, and programs that name all that it exported. They never change.
describe('the programs of release 0.1.0', () => {
  const fixtures = 'tests/package/fixtures/0.1.0'
  let [folder, errors] = ['', '']
  beforeAll(() => void (errors = build((folder = copied(fixtures, 'released')))), 300_000)

  it('compile', () => {
    expect(errors).toBe('')
  })

  it.for(programsIn(fixtures))('%s runs under plain Node', async (name, { skip }) => {
    const code = readFileSync(join(fixtures, name), 'utf8')
    skip(/\btensorflow\(/.test(code) && skipsTensorflow, 'TensorFlow is not installed')
    skip(/\bwebgpu\(/.test(code) && skipsWebgpu, 'WebGPU has no adapter')
    // The manual reads its data from node_modules, and writes under output/.
    const cwd = mkdtempSync(join(project, 'run-'))
    symlinkSync(resolve('node_modules'), join(cwd, 'node_modules'), 'junction')
    const running = promisify(execFile)(process.execPath, [join(folder, name.replace(/\.ts$/, '.js'))], { cwd })
    await expect(running).resolves.toBeDefined()
  })
})
