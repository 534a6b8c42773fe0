/** A general register of 4 or 8 bytes, a vector register of 16, 32 or 64, or one of AVX-512's masks. */
export interface Register {
  readonly kind: 'general' | 'vector' | 'mask'
  readonly number: number
  readonly bytes: number
}

/** A place in the code. Its offset is −1 until it is placed. */
export interface Label {
  readonly kind: 'label'
  offset: number
}

/** The address base + index · scale + displacement. A label as the base is reached from the instruction pointer. */
export interface Memory {
  readonly kind: 'memory'
  readonly base: Register | Label | undefined
  readonly displacement: number
  readonly index: Register | undefined
  readonly scale: number
  /** The size of a general instruction's operands, where no register gives it. Default 8. */
  readonly bytes?: number
}

/** Follows an AVX-512 instruction's operands: lanes outside the mask keep their values. */
export interface Masking {
  readonly kind: 'masking'
  readonly mask: number
}

/** Numbers are immediates. A bigint is for the 64 bits that only `mov` takes. */
export type Operand = Register | Memory | Label | Masking | number | bigint

const file = (kind: Register['kind'], count: number, bytes: number): readonly Register[] =>
  Array.from({ length: count }, (_, number) => ({ kind, number, bytes }))

export const general64 = file('general', 16, 8)
export const general32 = file('general', 16, 4)
export const [rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15] = general64
export const xmm = file('vector', 32, 16)
export const ymm = file('vector', 32, 32)
export const zmm = file('vector', 32, 64)
export const masks = file('mask', 8, 8)

export const at = (
  base: Memory['base'],
  displacement: number = 0,
  index?: Register,
  scale: number = 1,
  bytes?: number,
): Memory => ({
  kind: 'memory',
  base,
  displacement,
  index,
  scale,
  bytes,
})

export const masked = (mask: Register): Masking => ({ kind: 'masking', mask: mask.number })

export const newLabel = (): Label => ({ kind: 'label', offset: -1 })
