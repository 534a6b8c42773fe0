import type { Line, Operation, Register, WrittenFunction } from '../lines.js'
import type { ConstantPool } from './constant-pool.js'
import { templatesFor } from './operations.js'

const templates = { float64: templatesFor('float64'), float32: templatesFor('float32') } as const

/** Their texts name an operand more than once. */
const repeating = new Set<Operation>(['sin', 'cos', 'rotateWords', 'shuffle', 'load', 'save', 'integer.minimum'])
/** A load must stay before later stores, and a product inside a sum would be fused with it. */
const staying = new Set<Operation>(['load', 'loadLane', 'loadInteger', 'loadWhole', 'multiply'])

/** Whether each value is printed inside the one line that reads it, which makes the text far shorter. */
const findNested = ({ lines, registers }: WrittenFunction): boolean[] => {
  const [nested, reads, blocks] = [registers.map(() => false), registers.map(() => 0), registers.map(() => 0)]
  let block = 0
  for (const { operation, result, operands } of lines) {
    let readsVariable = false
    for (const operand of operands) {
      if (typeof operand === 'number') continue
      readsVariable ||= operand.isVariable
      if (++reads[operand.id] > 1 || blocks[operand.id] !== block || repeating.has(operation))
        nested[operand.id] = false
    }
    if (operation === 'repeat' || operation === 'when' || operation === 'end') block++
    if (!result) continue
    nested[result.id] = !result.isVariable && !readsVariable && !staying.has(operation)
    blocks[result.id] = block
  }
  return nested
}

/** A function as WebAssembly text. Without a pool, its constants are built in, so that it can serve any program. */
export const printWebAssembly = (written: WrittenFunction, pool?: ConstantPool): string => {
  const { name, precision, registers, parameters, lines } = written
  const nested = findNested(written)
  const texts = ['(global.get $scratch)', ...registers.slice(0, parameters).map(({ id }) => `(local.get ${id})`)]
  const [types, locals, endings]: [string[], number[], string[]] = [[], [], []]

  const constantOf = (constant: NonNullable<Register['constant']>): string =>
    pool?.load(constant) ?? `(v128.const i64x2 ${new BigInt64Array(constant.lanes().buffer).join(' ')})`
  const textOf = (operand: Register | number): string =>
    typeof operand === 'number'
      ? `(i32.const ${operand})`
      : operand.constant
        ? (texts[operand.id] ??= constantOf(operand.constant))
        : texts[operand.id]

  const print = ({ operation, result, operands, numbers, callee }: Line): string => {
    const given = operands.map(textOf)
    switch (operation) {
      case 'call':
        return `(call $${callee} ${given.join(' ')})`
      case 'when':
        endings.push('))')
        return `(if ${given[0]} (then`
      case 'repeat': {
        const again = `(br_if 0 (local.tee ${locals[(operands[0] as Register).id]} (i32.sub ${given[0]} (i32.const 1)))))`
        endings.push(numbers[0] ? `${again}))` : again)
        return numbers[0] ? `(if ${given[0]} (then (loop` : '(loop'
      }
      case 'end':
        return endings.pop() ?? ''
    }
    const text = templates[precision][operation](given, numbers)
    if (!result) return text
    const { id, kind } = result
    if (!nested[id]) locals[id] ??= parameters + types.push(kind === 'vector' ? 'v128' : 'i32') - 1
    texts[id] = nested[id] ? text : `(local.get ${locals[id]})`
    return nested[id] ? '' : `(local.set ${locals[id]} ${text})`
  }

  const body = lines.map(print).join('')
  return `(func $${name} (export "${name}") (param${' i32'.repeat(parameters)}) (local ${types.join(' ')})\n${body})`
}
