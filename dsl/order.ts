// A stable sort of positions by radix, which on long lists is several times faster than one by comparisons.

const bytesPerKey = 8

/** The bytes of each number, the most significant first, with bits flipped so that they order as the numbers do. */
const keysOf = (values: Float64Array): Uint8Array => {
  const view = new DataView(new ArrayBuffer(bytesPerKey * values.length))
  for (let place = 0; place < values.length; place++) {
    const [high, low] = [bytesPerKey * place, bytesPerKey * place + 4]
    // Adding 0 turns −0 into 0.
    view.setFloat64(high, values[place] + 0)
    const negative = view.getInt32(high) >> 31
    view.setInt32(high, view.getInt32(high) ^ (negative | (1 << 31)))
    view.setInt32(low, view.getInt32(low) ^ negative)
  }
  return new Uint8Array(view.buffer)
}

/** The positions of some numbers in ascending order. Equal numbers keep their order. */
export const ascendingOrder = (values: Float64Array): Uint32Array => {
  const { length } = values
  let order = new Uint32Array(length)
  let isSorted = true
  for (let place = 1; place < length; place++) {
    order[place] = place
    isSorted &&= values[place - 1] <= values[place]
  }
  if (isSorted) return order

  const [keys, digits] = [keysOf(values), new Uint8Array(length)]
  let spare = new Uint32Array(length)
  for (let byte = bytesPerKey - 1; byte >= 0; byte--) {
    const starts = new Uint32Array(257)
    for (let place = 0; place < length; place++) starts[1 + (digits[place] = keys[bytesPerKey * place + byte])]++
    if (starts.includes(length)) continue
    for (let digit = 1; digit < starts.length; digit++) starts[digit] += starts[digit - 1]
    for (let place = 0; place < length; place++) spare[starts[digits[order[place]]]++] = order[place]
    ;[order, spare] = [spare, order]
  }
  return order
}
