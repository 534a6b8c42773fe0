// Periodograms of long series at any times, by one fast Fourier transform.

/** In place, for a length that is a power of 2. */
const fourierTransform = (real: Float64Array, imaginary: Float64Array): void => {
  const size = real.length
  for (let place = 1, reversed = 0; place < size; place++) {
    let bit = size >> 1
    for (; reversed & bit; bit >>= 1) reversed ^= bit
    reversed ^= bit
    if (place >= reversed) continue
    const [a, b] = [real[place], imaginary[place]]
    real[place] = real[reversed]
    imaginary[place] = imaginary[reversed]
    real[reversed] = a
    imaginary[reversed] = b
  }
  for (let half = 1; half < size; half *= 2) {
    const [cos, sin] = [Math.cos(Math.PI / half), Math.sin(Math.PI / half)]
    for (let start = 0; start < size; start += 2 * half)
      for (let low = start, c = 1, s = 0; low < start + half; low++) {
        const high = low + half
        const a = c * real[high] - s * imaginary[high]
        const b = c * imaginary[high] + s * real[high]
        real[high] = real[low] - a
        imaginary[high] = imaginary[low] - b
        real[low] += a
        imaginary[low] += b
        const next = c * cos - s * sin
        s = c * sin + s * cos
        c = next
      }
  }
}

/**
 * |Σ y·exp(2πi·k·t/length)|² for k below `count`, and times from 0 to below `length`. Each value is shared between the two
 * nearest nodes of a grid, and the power is corrected for that smoothing.
 */
export const fastPeriodogram = (t: Float64Array, y: Float64Array, length: number, count: number): Float64Array => {
  const size = 2 ** Math.ceil(Math.log2(4 * count))
  const [real, imaginary] = [new Float64Array(size), new Float64Array(size)]
  t.forEach((time, row) => {
    const position = (time * size) / length
    real[Math.floor(position)] += (1 - (position % 1)) * y[row]
    real[Math.floor(position) + 1] += (position % 1) * y[row]
  })
  fourierTransform(real, imaginary)
  return real.subarray(0, count).map((value, k) => {
    const angle = (Math.PI * k) / size
    return (value ** 2 + imaginary[k] ** 2) * (k && (angle / Math.sin(angle)) ** 4)
  })
}
