import type { Elementwise } from '../../../dsl/tensor/node.js'
import { laneFunctions } from '../math/index.js'
import { sineInQuadrant } from '../math/trigonometric.js'
import { float, printLanes } from './lanes.js'
import { infinity, literal, nan, twoTo } from './numbers.js'

const smallestNormal = twoTo(-126)

/**
 * The bits of a size, over 2²³, are 127 plus its logarithm to base 2, less at most 0.09. A product or a quotient whose
 * logarithm by that measure is below 127.8 is finite, and any other is above 2.8·10³⁸ and counts as infinite.
 */
const mostLogarithm = Math.floor(127.8 * 2 ** 23)

/** Where a function would overflow or divide by 0, its code is chosen from the argument alone. */
const bounded: Partial<Record<string, string>> = {
  expm1: `select(result, ${infinity}, x > 88.72283172607422)`,
  logGamma: `select(result, ${infinity}, (x >= 0 && x < ${smallestNormal}) || x > 4.08e36)`,
  digamma: `select(result, -${infinity}, x > 0 && x < ${smallestNormal})`,
}

/**
 * WGSL promises little of its own functions: sin and cos to 2⁻¹¹ and only within ±π, exp to 3 + 2|x| units in the last
 * place, log to 2⁻²¹, tanh to 10⁻⁵ and atan to 4,096 units. So the shaders carry the functions that cpu() has.
 */
const transcendental = Object.entries(laneFunctions).map(([name, write]) =>
  name === 'random'
    ? `fn randomOf(a: f32, b: f32, c: f32, d: f32) -> f32 {\n${printLanes(write, ...[...'abcd'].map(float))}\nreturn result;\n}`
    : `fn ${name}Of(x: f32) -> f32 {\n${printLanes(write, float('x'))}\nreturn select(${bounded[name] ?? 'result'}, x, isNan(x));\n}`,
)

/** Each function tells from its arguments alone whether the result is NaN or infinite, and then gives that number's code. */
const definitions = `
// A compiler may reassociate sums, which would undo a careful order. It cannot see through this.
fn opaque(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) | given[0].x); }

fn isNan(x: f32) -> bool { return abs(x) > ${infinity}; }

fn isFinite(x: f32) -> bool { return abs(x) < ${infinity}; }

fn comparable(x: f32, y: f32) -> bool { return max(abs(x), abs(y)) <= ${infinity}; }

fn withSign(size: f32, x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(size) ^ (bitcast<u32>(x) & 0x80000000u)); }

// Each operation is rounded on its own, so that a value has the same bits in every shader that recomputes it.
fn addOf(x: f32, y: f32) -> f32 {
  let large = max(abs(x), abs(y));
  let small = min(abs(x), abs(y));
  let opposed = (x < 0) != (y < 0);
  let code = select(withSign(max(large, ${infinity}), select(y, x, abs(x) == large)), ${nan}, opposed & (small == ${infinity}));
  return select(opaque(x + y), code, select(small, 0, opposed) >= ${infinity} - large);
}

fn mulOf(x: f32, y: f32) -> f32 {
  let large = max(abs(x), abs(y));
  let small = min(abs(x), abs(y));
  let code = select(withSign(withSign(max(large, ${infinity}), x), y), ${nan}, small == 0);
  return select(opaque(x * y), code, (large >= ${infinity}) | (bitcast<u32>(large) + bitcast<u32>(small) >= ${mostLogarithm + 254 * 2 ** 23}u));
}

fn squareOf(x: f32) -> f32 { return select(max(abs(x), ${infinity}), opaque(x * x), abs(x) < ${literal(2 ** 64 - 2 ** 42)}); }

// A subnormal divisor is scaled up first, unless the device flushes it to 0.
fn divOf(x: f32, y: f32) -> f32 {
  let scale = select(1, ${twoTo(24)}, (abs(y) < ${smallestNormal}) & (abs(x) < ${twoTo(100)}));
  let above = select(abs(x), opaque(abs(x) * scale), scale > 1);
  let below = select(abs(y), opaque(abs(y) * scale), scale > 1);
  let isInfinite = (above == ${infinity}) | (below < ${smallestNormal}) | (bitcast<i32>(above) - bitcast<i32>(below) >= ${mostLogarithm});
  let size = select(select(opaque(above / below), ${infinity}, isInfinite), 0, below == ${infinity});
  let hasNoValue = !comparable(x, y) | (min(above, below) == ${infinity}) | (max(above, below) == 0);
  return select(withSign(withSign(size, x), y), ${nan}, hasNoValue);
}

fn maximumOf(x: f32, y: f32) -> f32 { return select(${nan}, select(x, y, y > x), comparable(x, y)); }

fn minimumOf(x: f32, y: f32) -> f32 { return select(${nan}, select(x, y, y < x), comparable(x, y)); }

fn sqrtOf(x: f32) -> f32 { return select(select(select(sqrt(x), 0, x < ${smallestNormal}), x, !isFinite(x)), ${nan}, x < 0); }

// The size of a large x in 2⁻³² turns, less whole turns, from the bits of 1/2π that each hexadecimal digit of x meets.
fn phaseOf(x: f32) -> u32 {
  var turn = array<u32, 7>(0, 0x28be60db, 0x9391054a, 0x7f09d5f4, 0x7d4d3770, 0x36d8a566, 0x4f10e410);
  let digits = (bitcast<u32>(x) & 0x7fffffu) | 0x800000u;
  var phase = 0u;
  for (var shift = 0u; shift < 24; shift += 4) {
    let start = ((bitcast<u32>(x) >> 23u) & 0xffu) + shift - 118;
    let window = (turn[start / 32] << (start % 32)) | ((turn[start / 32 + 1] >> 1u) >> (31 - start % 32));
    phase += ((digits >> shift) & 15u) * window;
  }
  return phase;
}

// sin(|x| + turns·π/2), with |x| = n π/2 + r.
fn shiftedSine(x: f32, turns: u32) -> f32 {
  let phase = phaseOf(x);
  let n = (phase + 0x20000000u) >> 30u;
  let r = f32(bitcast<i32>(phase - (n << 30u))) * ${literal((2 * Math.PI) / 2 ** 32)};
  let quadrant = n + turns;
  ${printLanes(sineInQuadrant, { name: 'quadrant', type: 'u32' }, float('r'))}
  return select(${nan}, result, isFinite(x));
}

fn sinOfLarge(x: f32) -> f32 { return withSign(shiftedSine(x, 0), x); }

fn cosOfLarge(x: f32) -> f32 { return shiftedSine(x, 1); }`

const functions = new Map(
  [...definitions.split('\n\n'), ...transcendental].map((text) => [/fn (\w+)/.exec(text)?.[1], text]),
)

/** The definitions of the functions that some code calls, and of those that they call. */
export const mathFor = (code: string): string => {
  const texts = new Set([code])
  for (const text of texts)
    for (const [name] of text.matchAll(/\w+(?=\()/g)) if (functions.has(name)) texts.add(functions.get(name) ?? '')
  return [...texts].slice(1).join('\n')
}

const compared =
  (operator: string) =>
  (x: string, y: string): string =>
    `f32((${x} ${operator} ${y}) & comparable(${x}, ${y}))`

const inline: Partial<Record<Elementwise, (...operands: string[]) => string>> = {
  neg: (x) => `-${x}`,
  abs: (x) => `abs(${x})`,
  floor: (x) => `floor(${x})`,
  sub: (x, y) => `addOf(${x}, -${y})`,
  less: compared('<'),
  lessEqual: compared('<='),
  equal: compared('=='),
  where: (condition, whenTrue, whenFalse) =>
    `select(${whenFalse}, ${whenTrue}, (bitcast<u32>(${condition}) << 1u) != 0)`,
}

/** An elementwise primitive of named values. */
export const applied = (apply: Elementwise, operands: readonly string[]): string =>
  inline[apply]?.(...operands) ?? `${apply}Of(${operands.join(', ')})`

const within = (power: number, ...operands: string[]): string[] => operands.map((x) => `(abs(${x}) < ${twoTo(power)})`)

/** Arithmetic as one instruction, and the conditions on its operands under which that gives what `applied` does. */
export const unchecked: Partial<Record<Elementwise, (...operands: string[]) => [value: string, conditions: string[]]>> =
  {
    add: (x, y) => [`opaque(${x} + ${y})`, within(126, x, y)],
    sub: (x, y) => [`opaque(${x} - ${y})`, within(126, x, y)],
    mul: (x, y) => [`opaque(${x} * ${y})`, within(63, x, y)],
    square: (x) => [`opaque(${x} * ${x})`, within(63, x)],
    div: (x, y) => [`opaque(${x} / ${y})`, [...within(63, x, y), `(abs(${y}) > ${twoTo(-63)})`]],
  }
