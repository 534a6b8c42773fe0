import { lookup } from '../../../../dsl/lookup.js'
import { encodeBody, type Indices } from './body.js'
import { sized, unsigned, valueTypes, vector } from './bytes.js'

/** A function as it is written: `(func $name (export …) (param …) (result …) (local …) instructions)`. */
interface Func {
  readonly name: string | undefined
  /** The words of each clause before the instructions. */
  readonly clauses: readonly (readonly string[])[]
  readonly body: string
}

const header = /^\s*(\$\S+)?((?:\s*\((?:export|param|result|local)(?:\s[^()]*)?\))*)/

/** Reads what stands between `(func` and its closing bracket. */
const readFunc = (text: string): Func => {
  const [whole = '', name, clauses = ''] = header.exec(text) ?? []
  return {
    name,
    clauses: (clauses.match(/[^()]+(?=\))/g) ?? []).map((clause) => clause.trim().split(/\s+/)),
    body: text.slice(whole.length),
  }
}

const wordsOf = ({ clauses }: Func, head: string): string[] =>
  ([] as string[]).concat(...clauses.filter((clause) => clause[0] === head).map((clause) => clause.slice(1)))
const typesOf = (func: Func, head: string): number[] =>
  wordsOf(func, head)
    .filter((word) => word[0] !== '$')
    .map((word) => lookup(valueTypes, word))
const nameOf = (text: string): number[] =>
  sized(Array.from(text.replace(/^\$|"/g, ''), (letter) => letter.charCodeAt(0)))

const codeOf = (func: Func, globals: Indices, fuse: boolean, known: Map<string, number[]>): number[] => {
  const words = [...wordsOf(func, 'param'), ...wordsOf(func, 'local')]
  const locals = words
    .filter((word) => word[0] === '$')
    .map((word, before) => [word, words.indexOf(word) - before] as const)
  const runs: number[][] = []
  for (const type of typesOf(func, 'local')) {
    if (runs.at(-1)?.[1] === type) runs[runs.length - 1][0]++
    else runs.push([1, type])
  }
  const indices = locals.length > 0 ? new Map([...globals, ...locals]) : globals
  return sized(
    vector(runs.map(([length, type]) => [...unsigned([], length), type])).concat(
      encodeBody(func.body, indices, fuse, known),
    ),
  )
}

/**
 * The binary of a module in the part of WebAssembly's text format that this backend writes: imports, then functions of
 * folded instructions. Loading a general assembler would take longer than compiling and running a small model does.
 * With `fuse`, a product that is written directly inside a sum becomes one instruction with it.
 */
export const encodeModule = (text: string, fuse: boolean = false): Uint8Array<ArrayBuffer> => {
  const inside = (field: string): string => field.slice(0, field.lastIndexOf(')'))
  const [preamble, ...fields] = inside(text).split(/(?<!" )\(func\b/)
  const imports = preamble
    .split('(import ')
    .slice(1)
    .map((field) => {
      const [, from, name, kind, rest] = /^(\S+) (\S+) \((\w+)([^]*)/.exec(inside(inside(field))) ?? []
      return { from, name, kind, words: rest.trim().split(' '), func: readFunc(rest) }
    })
  const imported = (wanted: string): Func[] => imports.flatMap(({ kind, func }) => (kind === wanted ? func : []))
  const own = fields.map((field) => readFunc(inside(field)))
  const functions = [...imported('func'), ...own]
  const indices = new Map(
    [functions, imported('global')].flatMap((all) => all.map(({ name = '' }, index) => [name, index] as const)),
  )

  const signatures = new Map<string, number[]>()
  const signatureOf = (func: Func): number[] => {
    const signature = [0x60, ...sized(typesOf(func, 'param')), ...sized(typesOf(func, 'result'))]
    return unsigned([], [...signatures.set(signature.join(), signature).keys()].indexOf(signature.join()))
  }
  const importEntries = imports.map(({ from, name, kind, words: [first, second, shared], func }) => {
    const limits = (): number[] => (shared ? unsigned([3, Number(first)], Number(second)) : [0, Number(first)])
    const description =
      kind === 'func'
        ? [0, ...signatureOf(func)]
        : kind === 'memory'
          ? [2, ...limits()]
          : [3, lookup(valueTypes, second), 0]
    return [...nameOf(from), ...nameOf(name), ...description]
  })
  const functionEntries = own.map(signatureOf)
  const exportEntries = functions.flatMap((func, index) =>
    wordsOf(func, 'export').map((name) => unsigned([...nameOf(name), 0], index)),
  )
  // Profilers show these names.
  const names = functions.flatMap(({ name }, index) => (name ? [[...unsigned([], index), ...nameOf(name)]] : []))
  const known = new Map<string, number[]>()
  const sections = [
    [1, vector([...signatures.values()])],
    [2, vector(importEntries)],
    [3, vector(functionEntries)],
    [7, vector(exportEntries)],
    [10, vector(own.map((func) => codeOf(func, indices, fuse, known)))],
    [0, [...nameOf('name'), 1, ...sized(vector(names))]],
  ] as const
  return new Uint8Array(
    [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0].concat(
      ...sections.flatMap(([id, content]) => [unsigned([id], content.length), content]),
    ),
  )
}
