import { at, type Encoder, general32, r12, r13, r14, r15, rax, rbp, rbx, rdi, rdx, rsi, rsp } from './encode.js'
import { stackAlignment } from './frame.js'
import { base } from './machine.js'

/** The C types of the entry's parameters: a printed function with none of its own, the memory, and the scratch area in it. */
export const entryParameters = ['uintptr_t', 'uintptr_t', 'uint32_t'] as const

/** What a function must leave as it found it, by the System V convention. */
const preserved = [rbx, rbp, r12, r13, r14, r15]

/** The one function that is called from outside. It passes from the System V convention to that of printed functions. */
export const printEntry = (code: Encoder): void => {
  for (const register of preserved) code.emit('push', register)
  code.emit('mov', rax, rsp)
  code.emit('sub', rsp, stackAlignment)
  code.emit('and', rsp, -stackAlignment)
  code.emit('mov', at(rsp, 8), rax)
  code.emit('mov', at(rsp), general32[rdx.number])
  code.emit('mov', base, rsi)
  code.emit('call', rdi)
  code.emit('mov', rsp, at(rsp, 8))
  for (const register of preserved.toReversed()) code.emit('pop', register)
  // Older vector instructions run slowly while the upper parts of the registers are in use.
  code.emit('vzeroupper')
  code.emit('ret')
}
