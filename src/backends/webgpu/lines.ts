import { bufferOf } from './address.js'
import type { Matrices } from './matrices.js'

const forComponents = (write: (part: string) => string): string => [...'xyzw'].map(write).join('\n')

const definition = `
struct Lines { starts: vec4u, stride: u32, begin: vec4u, end: vec4u }

fn linesOf(address: u32, across: u32, along: u32, places: vec4u, count: u32, end: u32, fromDiagonal: bool, toDiagonal: bool) -> Lines {
  let ends = select(vec4u(end), min(vec4u(end), places + 1), toDiagonal);
  return Lines(address + places * across, along, select(vec4u(), places, fromDiagonal), select(vec4u(), ends, places < vec4u(count)));
}`

const accessTo = (buffer: number): string => `
fn fetch${buffer}(lines: Lines, place: u32) -> vec4f {
  let at = lines.starts + place * lines.stride;
  let inside = (vec4u(place) >= lines.begin) & (vec4u(place) < lines.end);
  var entries = vec4f();
  ${forComponents((part) => `if (inside.${part}) { entries.${part} = memory${buffer}[at.${part}]; }`)}
  return entries;
}

fn put${buffer}(lines: Lines, place: u32, entries: vec4f) {
  let at = lines.starts + place * lines.stride;
  ${forComponents((part) => `if (place < lines.end.${part}) { memory${buffer}[at.${part}] = entries.${part}; }`)}
}`

/**
 * WGSL for four rows or columns of a matrix: where each starts, the stride along them, and the part of each that may be
 * touched. Outside that part, as past an edge or across the diagonal, a fetch gives zero and reads nothing.
 */
export const linesFor = (all: readonly Matrices[]): string =>
  [definition, ...[...new Set(all.map(({ address }) => bufferOf(address)))].map(accessTo)].join('\n')

export const fetchFrom = ({ address }: Matrices): string => `fetch${bufferOf(address)}`

export const putInto = ({ address }: Matrices): string => `put${bufferOf(address)}`
