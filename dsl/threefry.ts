/** Rotations of the Threefry-2x32 generator (Salmon, Moraes, Dror and Shaw, 2011), four to a group of rounds. */
export const threefryRotations: readonly (readonly number[])[] = [
  [13, 15, 26, 6],
  [17, 29, 16, 24],
]
export const threefryParity = 0x1bd11bda
export const threefryGroups = 5

const rotated = (word: number, bits: number): number => (word << bits) | (word >>> (32 - bits))

/**
 * The first word of Threefry-2x32 with 20 rounds, unsigned. A shuffle calls it for each row, so the rotations are
 * written out and nothing is allocated.
 */
export const threefry = (key0: number, key1: number, counter0: number, counter1: number): number => {
  let added0 = key0 | 0
  let added1 = key1 | 0
  let first = (counter0 + added0) | 0
  let second = (counter1 + added1) | 0
  for (let group = 1; group <= threefryGroups; group++) {
    const odd = group & 1
    second = rotated(second, odd ? 13 : 17) ^ (first = (first + second) | 0)
    second = rotated(second, odd ? 15 : 29) ^ (first = (first + second) | 0)
    second = rotated(second, odd ? 26 : 16) ^ (first = (first + second) | 0)
    second = rotated(second, odd ? 6 : 24) ^ (first = (first + second) | 0)
    // The three keys take turns, and each is the parity of the other two.
    const next = added0 ^ added1 ^ threefryParity
    added0 = added1
    added1 = next
    first = (first + added0) | 0
    second = (second + added1 + group) | 0
  }
  return first >>> 0
}

/**
 * The meaning of the `random` primitive: (top 23 bits + ½) / 2²³, from four whole numbers below 2²⁴.
 * It lies strictly between 0 and 1 and is exact in float32, so every backend and precision draws the same number.
 */
export const uniformAt = (key0: number, key1: number, counter0: number, counter1: number): number =>
  ((threefry(key0, key1, counter0, counter1) >>> 9) + 0.5) / 2 ** 23
