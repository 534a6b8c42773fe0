import { readdirSync } from 'node:fs'
import { join, resolve } from 'node:path'
import ts from 'typescript'
import { expect, it } from 'vitest'

const files = readdirSync('tests', { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.test-d.ts'))
  .map((name) => join('tests', name))

it('every type test compiles, and each error that one expects is there', () => {
  const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile)
  const program = ts.createProgram(files, ts.parseJsonConfigFileContent(config, ts.sys, resolve('.')).options)
  const diagnostics = files.flatMap((file) => ts.getPreEmitDiagnostics(program, program.getSourceFile(file)))
  const host = { ...ts.sys, getCanonicalFileName: (name: string) => name, getNewLine: () => '\n' }
  expect(files).toContain(join('tests', 'types', 'verbs.test-d.ts'))
  expect(ts.formatDiagnostics(diagnostics, host)).toBe('')
})
