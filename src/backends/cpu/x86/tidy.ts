import type { Line, Register, WrittenFunction } from '../lines.js'

export const opensOrCloses = ({ operation }: Line): boolean =>
  operation === 'repeat' || operation === 'when' || operation === 'end'

/** The lines whose values are read, and for each register the last of them that reads it. */
const findNeeded = ({ lines, registers }: WrittenFunction): { needed: Line[]; lastReaders: (Line | undefined)[] } => {
  const lastReaders = new Array<Line | undefined>(registers.length).fill(undefined)
  const needed: Line[] = []
  for (let place = lines.length - 1; place >= 0; place--) {
    const line = lines[place]
    const { result, operands } = line
    if (result && !result.isVariable && !lastReaders[result.id]) continue
    needed.push(line)
    for (let each = 0; each < operands.length; each++) {
      const operand = operands[each]
      if (typeof operand !== 'number') lastReaders[operand.id] ??= line
    }
  }
  return { needed: needed.reverse(), lastReaders }
}

/** Gives a value the variable's name, from the line that sets it on. */
const rename = (lines: Line[], from: number, value: Register, variable: Register): void => {
  for (let place = from; place < lines.length; place++) {
    const { operation, result, operands, numbers, callee } = lines[place]
    if (place === from) lines[place] = { operation, result: variable, operands, numbers, callee }
    else if (operands.includes(value)) {
      const renamed = operands.map((operand) => (operand === value ? variable : operand))
      lines[place] = { operation, result, operands: renamed, numbers, callee }
    }
  }
}

/**
 * The lines that are needed, with each value that ends in a variable computed straight into it where the variable's old
 * value is done with. So a sum stays in one register. A call gets the scratch area's address as its first argument.
 */
export const tidy = (written: WrittenFunction): Line[] => {
  const { registers } = written
  const { needed, lastReaders } = findNeeded(written)
  const setAt = new Array<number>(registers.length).fill(-1)
  const touchedAt = setAt.slice()
  const lines: Line[] = []
  for (let next = 0, boundary = 0; next < needed.length; next++) {
    const line = needed[next]
    const { operation, result, operands, numbers, callee } = line
    const place = lines.length
    const value = operation === 'copy' ? operands[0] : 0
    if (result?.isVariable && typeof value !== 'number' && !value.isVariable && lastReaders[value.id] === line) {
      const from = setAt[value.id]
      if (from >= boundary && touchedAt[result.id] <= from) {
        rename(lines, from, value, result)
        touchedAt[result.id] = place
        continue
      }
    }
    for (let each = 0; each < operands.length; each++) {
      const operand = operands[each]
      if (typeof operand !== 'number') touchedAt[operand.id] = place
    }
    if (result) setAt[result.id] = touchedAt[result.id] = place
    else if (opensOrCloses(line)) boundary = place
    lines.push(callee ? { operation, result, operands: [registers[0], ...operands], numbers, callee } : line)
  }
  return lines
}
