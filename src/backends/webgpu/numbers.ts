// WGSL lets a shader assume that no number is NaN or infinite, and makes the result indeterminate if one is. So the device
// holds neither. The two largest sizes of a float32 stand for them, and shaders find those by comparing finite numbers.

/** With either sign, it stands for NaN. */
const nanCode = 2 ** 128 - 2 ** 104
/** With its sign, it stands for an infinity. */
const infinityCode = nanCode - 2 ** 104

const encoded = (value: number): number =>
  Math.abs(value) < infinityCode ? value : Number.isNaN(value) ? nanCode : Math.sign(value) * infinityCode

/** Numbers as the device holds them. */
export const toDevice = (data: Float64Array): Float32Array<ArrayBuffer> => {
  const numbers = new Float32Array(data.length)
  for (let place = 0; place < data.length; place++) numbers[place] = encoded(data[place])
  return numbers
}

export const fromDevice = (numbers: Float32Array): Float64Array => {
  const data = new Float64Array(numbers)
  for (let place = 0; place < data.length; place++) {
    const size = Math.abs(data[place])
    if (size >= infinityCode) data[place] *= size > infinityCode ? NaN : Infinity
  }
  return data
}

/** A float32 in WGSL. */
export const literal = (value: number): string => {
  const rounded = Math.fround(encoded(value))
  // The shortest decimal of the largest float32 lies above it, and would be refused.
  return `f32(${Math.abs(rounded) > 3.4e38 ? rounded.toFixed(0) : rounded.toExponential(8)})`
}

export const [infinity, nan] = [literal(Infinity), literal(NaN)]

/** 2 to a whole power, in WGSL. */
export const twoTo = (power: number): string => `0x1p${power}f`

/** A count is kept in the bits of a float32, above these, since a device may flush a smaller number to 0. */
const leastNormalBits = '0x800000u'

/** A u32 as a number that memory can hold, in WGSL. */
export const fromCount = (count: string): string => `bitcast<f32>(${count} + ${leastNormalBits})`

export const toCount = (number: string): string => `(bitcast<u32>(${number}) - ${leastNormalBits})`
