import { execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, readdirSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import ts from 'typescript'

/** A user's project with the packed package in its `node_modules`. It lies inside this one, to find the dependencies. */
export const installPacked = (): string => {
  mkdirSync('output', { recursive: true })
  const project = mkdtempSync(resolve('output', 'installed-'))
  const target = join(project, 'node_modules', 'stochos')
  mkdirSync(target, { recursive: true })
  writeFileSync(join(project, 'package.json'), JSON.stringify({ private: true, type: 'module' }))
  execFileSync('npm', ['pack', '--silent', '--pack-destination', project])
  const tarballs = readdirSync(project).filter((name) => name.endsWith('.tgz'))
  execFileSync('tar', ['-xzf', join(project, tarballs[0]), '-C', target, '--strip-components=1'])
  return project
}

/** The TypeScript files under a folder, other than tests, relative to it. */
export const programsIn = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => /(?<!\.test|\.support)\.ts$/.test(name))

/** Writes JavaScript and declarations beside each program in a folder, as a strict user's build would. Gives the errors. */
export const build = (folder: string): string => {
  const program = ts.createProgram(
    programsIn(folder).map((name) => join(folder, name)),
    {
      strict: true,
      declaration: true,
      module: ts.ModuleKind.NodeNext,
      target: ts.ScriptTarget.ES2022,
      lib: ['lib.es2023.d.ts', 'lib.dom.d.ts'],
      types: ['node'],
    },
  )
  const own = program.getSourceFiles().filter(({ fileName }) => !/node_modules\/(?!stochos\/)/.test(fileName))
  const diagnostics = own.flatMap((file) => ts.getPreEmitDiagnostics(program, file))
  program.emit()
  return ts.formatDiagnostics(diagnostics, ts.createCompilerHost({}))
}
