import { type Instruction, showInstruction } from './plan.js'

/** Up to this place, three operands and an operation fit into one small integer. */
const placeBits = 8
const operations = new Map<string, number>()

/** Equal instructions have equal keys. Numbers are far cheaper to make than text, and most instructions have one. */
const keyOf = (line: Instruction): number | string => {
  if (line.kind !== 'apply' || line.operands.length > 3) return showInstruction(line)
  const { apply, operands } = line
  let key = operations.get(apply) ?? operations.set(apply, operations.size).size - 1
  for (let place = 0; place < 3; place++) {
    const operand = operands[place] ?? 0
    if (operand >> placeBits) return showInstruction(line)
    key = (key << placeBits) | operand
  }
  return key
}

/** A loop body under construction, in which equal instructions are written once. */
export class LoopBody {
  readonly instructions: Instruction[] = []
  private readonly places = new Map<number | string, number>()

  /** Takes back everything after the first so many instructions. */
  truncate(length: number): void {
    while (this.instructions.length > length) this.places.delete(keyOf(this.instructions.pop() as Instruction))
  }

  add(instruction: Instruction): number {
    const key = keyOf(instruction)
    const known = this.places.get(key)
    if (known !== undefined) return known
    this.places.set(key, this.instructions.length)
    return this.instructions.push(instruction) - 1
  }

  /** Adds an instruction of another body, whose earlier instructions now have these places. */
  addFrom(line: Instruction, places: readonly number[]): number {
    return this.add(
      line.kind === 'apply'
        ? { kind: 'apply', apply: line.apply, operands: line.operands.map((old) => places[old]) }
        : line,
    )
  }
}
