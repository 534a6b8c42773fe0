import type { Line, Register, WrittenFunction } from '../lines.js'

/** For each register, the last line that reads it. Lines whose values nothing reads are left out. */
const findLastReads = ({
  lines,
  registers,
}: WrittenFunction): { needed: Line[]; lastReaders: (Line | undefined)[] } => {
  const lastReaders = new Array<Line | undefined>(registers.length).fill(undefined)
  const needed: Line[] = []
  for (let place = lines.length - 1; place >= 0; place--) {
    const line = lines[place]
    if (line.result && !line.result.isVariable && !lastReaders[line.result.id]) continue
    needed.push(line)
    for (const operand of line.operands) if (typeof operand !== 'number') lastReaders[operand.id] ??= line
  }
  return { needed: needed.reverse(), lastReaders }
}

/**
 * The lines that are needed, with each value that ends in a variable computed straight into it where the variable's old
 * value is done with. So a sum stays in one register. A call gets the scratch area's address as its first argument.
 */
export const tidy = (written: WrittenFunction): Line[] => {
  const { registers } = written
  const { needed: lines, lastReaders } = findLastReads(written)
  const [setAt, touchedAt] = [0, 1].map(() => new Int32Array(registers.length).fill(-1))
  const renamed = new Map<Register, Register>()
  const dropped = new Set<Line>()
  let boundary = 0
  lines.forEach((line, place) => {
    const { operation, result, operands } = line
    const [value] = operands
    if (operation === 'copy' && result?.isVariable && typeof value !== 'number' && !value.isVariable) {
      const from = setAt[value.id]
      if (from >= boundary && touchedAt[result.id] <= from && lastReaders[value.id] === line) {
        renamed.set(value, result)
        dropped.add(line)
      }
    }
    for (const operand of operands) if (typeof operand !== 'number') touchedAt[operand.id] = place
    if (result) setAt[result.id] = touchedAt[result.id] = place
    if (operation === 'repeat' || operation === 'when' || operation === 'end') boundary = place
  })

  const isRenamed = (operand: Register | number | undefined): boolean => renamed.has(operand as Register)
  return lines
    .filter((line) => !dropped.has(line))
    .map((line) => {
      const { operation, result, operands, numbers, callee } = line
      if (operation !== 'call' && !isRenamed(result) && !operands.some(isRenamed)) return line
      const given = operands.map((operand) => renamed.get(operand as Register) ?? operand)
      if (operation === 'call') given.unshift(registers[0])
      return { operation, result: result && (renamed.get(result) ?? result), operands: given, numbers, callee }
    })
}
