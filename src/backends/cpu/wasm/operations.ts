import { range } from '../../../../dsl/tensor/shape.js'
import { webAssembly } from '../../../compiler/target.js'
import { bytesPerNumber, type Precision } from '../../../precision.js'
import type { Operation } from '../lines.js'

/** The folded text of one line, from the texts of its operands and from its numbers. */
type Template = (operands: readonly string[], numbers: readonly number[]) => string

export type Templates = Readonly<Record<Exclude<Operation, 'repeat' | 'when' | 'end' | 'call'>, Template>>

const instruction =
  (name: string): Template =>
  (operands) =>
    `(${name} ${operands.join(' ')})`

/** Each operation as WebAssembly text. The assembler fuses a product that is written inside a sum, where it can. */
export const templatesFor = (precision: Precision): Templates => {
  const width = bytesPerNumber[precision]
  const [bits, lanes] = [8 * width, webAssembly.vectorBytes / width]
  const [scalar, float, integer] = [`f${bits}`, `f${bits}x${lanes}`, `i${bits}x${lanes}`]
  const widened = (number: string): string => (width === 8 ? number : `(f64.promote_f32 ${number})`)
  const loadLane: Template = ([pointer, vector], [address, lane]) =>
    `(v128.load${bits}_lane offset=${address} ${lane} ${pointer} ${vector})`
  const imported =
    (name: string): Template =>
    ([x, mask, usual]) => {
      const exact = range(lanes).reduce((vector, lane) => {
        const value = `(call $math_${name} ${widened(`(${float}.extract_lane ${lane} ${x})`)})`
        return `(${float}.replace_lane ${lane} ${vector} ${width === 8 ? value : `(f32.demote_f64 ${value})`})`
      }, x)
      return `(if (result v128) (v128.any_true ${mask}) (then (v128.bitselect ${exact} ${usual} ${mask})) (else ${usual}))`
    }
  return {
    add: instruction(`${float}.add`),
    subtract: instruction(`${float}.sub`),
    multiply: instruction(`${float}.mul`),
    divide: instruction(`${float}.div`),
    multiplyAdd: ([a, b, c]) => `(${float}.add (${float}.mul ${a} ${b}) ${c})`,
    negatedMultiplyAdd: ([a, b, c]) => `(${float}.sub ${c} (${float}.mul ${a} ${b}))`,
    sqrt: instruction(`${float}.sqrt`),
    floor: instruction(`${float}.floor`),
    maximum: instruction(`${float}.max`),
    minimum: instruction(`${float}.min`),
    atMost: instruction(`${float}.pmin`),
    atLeast: instruction(`${float}.pmax`),
    equal: instruction(`${float}.eq`),
    notEqual: instruction(`${float}.ne`),
    less: instruction(`${float}.lt`),
    lessOrEqual: instruction(`${float}.le`),
    select: ([mask, whereSet, elsewhere]) => `(v128.bitselect ${whereSet} ${elsewhere} ${mask})`,
    and: instruction('v128.and'),
    andNot: instruction('v128.andnot'),
    or: instruction('v128.or'),
    xor: instruction('v128.xor'),
    addBits: instruction(`${integer}.add`),
    subtractBits: instruction(`${integer}.sub`),
    shiftLeft: ([x], [count]) => `(${integer}.shl ${x} (i32.const ${count}))`,
    shiftRight: ([x], [count]) => `(${integer}.shr_u ${x} (i32.const ${count}))`,
    toWords: instruction('i32x4.trunc_sat_f32x4_s'),
    addWords: instruction('i32x4.add'),
    rotateWords: ([x], [count]) =>
      `(v128.or (i32x4.shl ${x} (i32.const ${count})) (i32x4.shr_u ${x} (i32.const ${32 - count})))`,
    sin: imported('sin'),
    cos: imported('cos'),
    shuffle: ([first, second = first], sources) =>
      `(i8x16.shuffle ${sources.flatMap((lane) => range(width).map((byte) => lane * width + byte)).join(' ')} ${first} ${second})`,
    fromInteger: ([value]) => `(${float}.splat (${scalar}.convert_i32_s ${value}))`,
    load: ([pointer], [address, count]) =>
      count === lanes
        ? `(v128.load offset=${address} ${pointer})`
        : range(count - 1).reduce(
            (vector, before) => loadLane([pointer, vector], [address + (before + 1) * width, before + 1]),
            `(v128.load${bits}_splat offset=${address} ${pointer})`,
          ),
    loadLane,
    save: ([pointer, vector], [address, stride, count, first]) =>
      stride === 1 && count === lanes
        ? `(v128.store offset=${address} ${pointer} ${vector})`
        : range(count)
            .map(
              (at) =>
                `(v128.store${bits}_lane offset=${address + at * stride * width} ${first + at} ${pointer} ${vector})`,
            )
            .join(' '),
    prefetch: () => '',
    loadInteger: ([pointer], [address]) => `(i32.load offset=${address} ${pointer})`,
    // Adding 2⁵² puts a whole number into the low bits, with none of a conversion's checks.
    loadWhole: ([pointer], [address]) =>
      `(i32.wrap_i64 (i64.reinterpret_f64 (f64.add ${widened(`(${scalar}.load offset=${address} ${pointer})`)} (f64.const ${2 ** 52}))))`,
    saveInteger: ([pointer, value], [address]) => `(i32.store offset=${address} ${pointer} ${value})`,
    'integer.add': instruction('i32.add'),
    'integer.subtract': instruction('i32.sub'),
    'integer.multiply': instruction('i32.mul'),
    'integer.divide': instruction('i32.div_u'),
    'integer.remainder': instruction('i32.rem_u'),
    'integer.minimum': ([left, right]) => `(select ${left} ${right} (i32.lt_u ${left} ${right}))`,
    'integer.less': instruction('i32.lt_u'),
    copy: ([value]) => value,
  }
}
