/**
 * An address counts numbers, and is 2³² times the place of its buffer plus its offset in that. A shader's words are its
 * lower 32 bits, and so the offset. No buffer holds more than 2³¹ numbers.
 */
const bufferSpan = 2 ** 32

export const numberBytes = 4

export const addressIn = (buffer: number, offset: number): number => buffer * bufferSpan + offset

/** An empty part of a matrix may start just before its buffer. */
export const bufferOf = (address: number): number => Math.round(address / bufferSpan)

export const byteOffsetOf = (address: number): number => (address % bufferSpan) * numberBytes

/** A shader's name for the buffer that holds an address. */
export const memoryAt = (address: number): string => `memory${bufferOf(address)}`
