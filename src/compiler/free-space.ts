/** The first address from `address` on at which so many bytes lie within one segment. */
export const withinSegment = (address: number, bytes: number, segmentBytes: number): number =>
  (address % segmentBytes) + bytes > segmentBytes ? Math.ceil(address / segmentBytes) * segmentBytes : address

/** A first-fit allocator over a block of memory with no end. */
export class FreeSpace {
  /** The most bytes that have been needed. */
  bytes = 0
  /** In order of address, and never touching. */
  private readonly gaps = [{ start: 0, end: Infinity }]

  constructor(private readonly segmentBytes: number) {}

  take(bytes: number): number {
    const { gaps, segmentBytes } = this
    let place = 0
    while (withinSegment(gaps[place].start, bytes, segmentBytes) + bytes > gaps[place].end) place++
    const gap = gaps[place]
    const address = withinSegment(gap.start, bytes, segmentBytes)
    if (address > gap.start) gaps.splice(place++, 0, { start: gap.start, end: address })
    gap.start = address + bytes
    if (gap.start === gap.end) gaps.splice(place, 1)
    this.bytes = Math.max(this.bytes, address + bytes)
    return address
  }

  release(address: number, bytes: number): void {
    if (bytes === 0) return
    const { gaps } = this
    let place = 0
    while (gaps[place].start < address) place++
    if (gaps[place].start === address + bytes) gaps[place].start = address
    else gaps.splice(place, 0, { start: address, end: address + bytes })
    if (place > 0 && gaps[place - 1].end === address) gaps[place - 1].end = gaps.splice(place, 1)[0].end
  }
}
