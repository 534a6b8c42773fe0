import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { posix } from 'node:path'
import { ESLint } from 'eslint'
import ts from 'typescript'
import { describe, expect, it } from 'vitest'
import { pages } from '../examples/manual.support.js'

const filesUnder = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => `${folder}/${name.replaceAll('\\', '/')}`)

type Import = readonly [from: string, to: string]

const importsOf = (file: string): Import[] =>
  ts
    .preProcessFile(readFileSync(file, 'utf8'))
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
    .map(({ fileName }) => [file, posix.join(posix.dirname(file), fileName).replace(/\.js$/, '.ts')])

/** The folders from which imports lead back to themselves. An import links the two siblings that hold its ends. */
const foldersInCycles = (imports: readonly Import[]): string[] => {
  const links = imports.map((ends) => {
    const [from, to] = ends.map((file) => file.split('/'))
    const depth = from.findIndex((name, place) => name !== to[place]) + 1
    return [from, to].map((names) => names.slice(0, depth).join('/'))
  })
  const isInCycle = (folder: string): boolean => {
    const reached = new Set([folder])
    for (const one of reached) for (const [from, to] of links) if (from === one) reached.add(to)
    return links.some(([from, to]) => to === folder && reached.has(from))
  }
  return [...new Set(links.flat())].filter((name) => !name.endsWith('.ts') && isInCycle(name))
}

describe('imports', () => {
  it('lead from no folder back to itself, those of types included', () => {
    const sources = ['dsl', 'src', 'properties']
      .flatMap(filesUnder)
      .filter((file) => /(?<!\.test|\.support)\.ts$/.test(file))
    const imports = sources.flatMap(importsOf)
    expect(imports).toContainEqual(['src/verbs/fit.ts', 'src/batches/batches.ts'])
    expect(foldersInCycles(imports)).toEqual([])
    expect(foldersInCycles([...imports, ['src/data/table.ts', 'src/model/state.ts']])).toContain('src/data')
  })

  it.each([
    ['src/batches/one.ts', '../trace/trace.js', false],
    ['src/trace/one.ts', '../batches/batch.js', true],
    ['src/backends/cpu/dense/one.ts', '../../../runtime/session.js', false],
    ['src/checks/one.ts', '../index.js', false],
    ['src/verbs/one.ts', '../../tests/support/problems.support.js', false],
    ['dsl/kernel/one.ts', '../../src/draws.js', false],
    ['properties/laws/one.ts', '../../src/verbs/fit.js', false],
  ])('of types from %s to %s pass the linter: %s', async (filePath, target, allowed) => {
    const code = `import type { Name } from '${target}'\nexport type Alias = Name\n`
    const [{ messages }] = await new ESLint().lintText(code, { filePath })
    expect(messages.map(({ ruleId }) => ruleId)).toEqual(allowed ? [] : ['no-restricted-imports'])
  })
})

describe('the manual', () => {
  it.each(pages)('names only files that exist: %s', (page) => {
    const text = readFileSync(page, 'utf8').replace(/^```.*?^```/gms, '')
    const links = [...text.matchAll(/\]\((?!\w+:)([^)#]+)/g)].map(([, path]) => posix.join(posix.dirname(page), path))
    const paths =
      text.match(/(?<=`)(dsl|src|properties|examples|bench|scripts|tests|docs|bin|\.ci)\/[\w./-]*(?=`)/g) ?? []
    expect([...links, ...paths].filter((path) => !existsSync(path))).toEqual([])
  })

  it('lists the folders of src/ on the architecture page', () => {
    const text = readFileSync('docs/architecture.md', 'utf8')
    const folders = readdirSync('src', { withFileTypes: true }).filter((entry) => entry.isDirectory())
    expect(folders.map(({ name }) => name).filter((name) => !text.includes(`| \`${name}/\``))).toEqual([])
  })
})
