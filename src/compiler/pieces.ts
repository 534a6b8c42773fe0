/** How many pieces some work makes, each worth handing to another thread: a power of two, so that threads get equally many. */
export const pieceCount = (work: number, leastWork: number, most: number): number =>
  2 ** Math.floor(Math.log2(Math.max(1, Math.min(work / leastWork, most))))

/** Cuts [0, length) into nearly equal ranges that start at multiples of `unit`. */
export const cut = (length: number, count: number, unit: number = 1): [start: number, end: number][] => {
  const edge = (place: number): number =>
    place === count ? length : unit * Math.round((place * Math.floor(length / unit)) / count)
  return Array.from({ length: count }, (_, place): [number, number] => [edge(place), edge(place + 1)]).filter(
    ([start, end]) => start < end,
  )
}

/** The most equal pieces that both of two lengths can be cut into. */
export const greatestCommonDivisor = (first: number, second: number): number =>
  second === 0 ? first : greatestCommonDivisor(second, first % second)
