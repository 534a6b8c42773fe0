import loadWabt from 'wabt'
import { expect, it } from 'vitest'
import { webAssembly } from '../../../compiler/target.js'
import { FunctionWriter } from '../function-writer.js'
import { mathImportsText } from '../wasm/imports.js'
import { writeRandomly } from '../random-functions.support.js'
import { printWebAssembly } from '../wasm/print.js'
import { encodeModule } from './encode.js'
import { instructions } from './instructions.js'

const wabt = await loadWabt()

/** wabt, the WebAssembly project's own assembler, writes the same bytes, less the section of names at the end. */
const expectAsWabt = (text: string): void => {
  const expected = wabt
    .parseWat('test.wat', text, {
      simd: true,
      relaxed_simd: true,
      threads: true,
      bulk_memory: true,
      sat_float_to_int: true,
    })
    .toBinary({}).buffer
  expect(Buffer.from(encodeModule(text).subarray(0, expected.length)).toString('hex')).toBe(
    Buffer.from(expected).toString('hex'),
  )
}

const inFunction = (body: string): string =>
  `(module ${mathImportsText} (import "a" "b" (memory 1)) (func $f (export "f") (param $x i32) (local i32 v128 v128) (local $y f64) ${body}))`

const immediates = {
  none: [''],
  zero: [''],
  memory: ['', 'offset=127', 'offset=4294967295'],
  lanes: [''],
  integer: ['0', '63', '64', '-64', '-65', '2147483647', '-2147483648', '4294967295'],
  f32: ['0.1', '-0', 'inf'],
  f64: ['1e-300', '-inf'],
  vector: ['i64x2 1 -2'],
}

const lanesFor = (name: string): string =>
  name.endsWith('shuffle') ? '0 1 2 3 4 5 6 7 16 17 18 19 20 21 22 31' : name.endsWith('_lane') ? '1' : ''

it('encodes every instruction, with each kind of immediate', () => {
  for (const [name, { immediate }] of instructions)
    expectAsWabt(inFunction(immediates[immediate].map((text) => `(${name} ${text} ${lanesFor(name)})`).join(' ')))
})

it('encodes control, calls and variables', () => {
  expectAsWabt(
    inFunction(`(loop (loop (br_if 1 (local.get $x)) (br_if 0 (local.tee 1 (i32.const 1)))))
      (local.set $y (if (result f64) (local.get 1) (then (call $math_cos (local.get $y))) (else (f64.const 2))))`),
  )
})

it.each(['float64', 'float32'] as const)('encodes a printed function in %s', (precision) => {
  const code = new FunctionWriter(webAssembly, precision, 3)
  writeRandomly(code, 1, 0, 'f')
  expectAsWabt(
    `(module (import "a" "b" (memory 0 65536 shared)) (import "a" "c" (global $scratch i32)) ${printWebAssembly(code.finish('f'))})`,
  )
})

it('fuses a product into the sum that it is written in, and into no other', () => {
  const [a, b, c] = ['(local.get 2)', '(local.get 3)', '(v128.load (local.get $x))']
  const product = `(f32x4.mul ${a} ${b})`
  for (const [written, meant] of [
    [`(f32x4.add ${product} ${c})`, `(f32x4.relaxed_madd ${a} ${b} ${c})`],
    [`(f32x4.add ${c} ${product})`, `(f32x4.relaxed_madd ${a} ${b} ${c})`],
    [`(f32x4.sub ${c} ${product})`, `(f32x4.relaxed_nmadd ${a} ${b} ${c})`],
    [`(f32x4.sub ${product} ${c})`, `(f32x4.sub ${product} ${c})`],
  ])
    expect(encodeModule(inFunction(written), true)).toEqual(encodeModule(inFunction(meant)))
})
