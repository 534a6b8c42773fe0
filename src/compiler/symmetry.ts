import type { Elementwise } from '../../dsl/tensor/node.js'
import type { Instruction, Loop, Storage } from './plan.js'
import { orientationOf } from './regions.js'

/** A value up to the order of its sums and products. Equal values have equal numbers, and opposite values opposite ones. */
type Form = number

const even: readonly Elementwise[] = ['square', 'abs', 'cos']
const odd: readonly Elementwise[] = ['sin', 'tanh', 'atan']
const commutative: readonly Elementwise[] = ['maximum', 'minimum', 'equal']

/** Shared subexpressions could make a flattened sum or product exponentially long. */
const mostTerms = 32

const ascending = (forms: readonly Form[]): Form[] => forms.toSorted((first, second) => first - second)
const signOf = (forms: readonly Form[]): number => forms.reduce((sign, form) => sign * Math.sign(form), 1)

/** What swapping rows and columns multiplies a value by: 1 if it is symmetric, −1 if antisymmetric, and 0 for neither. */
export type Parity = number

/**
 * The parity of each store's value in the first two axes, as far as it can be proved, up to rounding.
 * It finds that (xᵢ − xⱼ)², xᵢ·xⱼ and any function of such terms are symmetric.
 */
export const paritiesOf = (loop: Loop, parityOf: (storage: Storage) => Parity): Parity[] => {
  const forms = new Map<string, Form>()
  const named = (text: string): Form => {
    const form = forms.get(text) ?? forms.size + 1
    forms.set(text, form)
    return form
  }
  const [terms, factors] = [new Map<Form, Form[]>(), new Map<Form, Form[]>()]
  const flattened = (
    parts: Map<Form, Form[]>,
    operands: readonly Form[],
    spread: (part: Form, whole: Form) => Form,
  ): Form[] => {
    const all = operands.flatMap((whole) =>
      (parts.get(Math.abs(whole)) ?? [Math.abs(whole)]).map((part) => spread(part, whole)),
    )
    return all.length <= mostTerms ? all : operands.map((whole) => spread(Math.abs(whole), whole))
  }

  const sum = (operands: readonly Form[]): Form => {
    const all = flattened(terms, operands, (part, whole) => part * Math.sign(whole))
    const sign = Math.sign(all.reduce((least, term) => (Math.abs(term) < Math.abs(least) ? term : least)))
    const parts = ascending(all.map((term) => sign * term))
    terms.set(named(`add ${parts}`), parts)
    return sign * named(`add ${parts}`)
  }

  const product = (operands: readonly Form[]): Form => {
    const parts = ascending(flattened(factors, operands, (part) => part))
    factors.set(named(`mul ${parts}`), parts)
    return signOf(operands) * named(`mul ${parts}`)
  }

  const applied = (apply: Elementwise, operands: readonly Form[]): Form => {
    if (apply === 'neg') return -operands[0]
    if (apply === 'add' || apply === 'sub') return sum([operands[0], apply === 'add' ? operands[1] : -operands[1]])
    if (apply === 'mul') return product(operands)
    // 1/x is not odd: at a tie xᵢ − xⱼ and xⱼ − xᵢ are both +0, and their reciprocals both +∞.
    if (apply === 'div') return product([operands[0], named(`1/${operands[1]}`)])
    if (even.includes(apply) || odd.includes(apply))
      return (odd.includes(apply) ? signOf(operands) : 1) * named(`${apply} ${Math.abs(operands[0])}`)
    return named(`${apply} ${commutative.includes(apply) ? ascending(operands) : operands}`)
  }

  const formOf = (line: Instruction, earlier: readonly Form[], swapped: boolean): Form => {
    if (line.kind === 'number') return named(`number ${line.value}`)
    if (line.kind === 'apply')
      return applied(
        line.apply,
        line.operands.map((operand) => earlier[operand]),
      )
    const source = line.kind === 'load' ? `@${line.at.storage.id}` : 'position'
    const [row, column, ...rest] = line.at.strides
    const [parity, orientation] =
      line.kind === 'load' ? [parityOf(line.at.storage), orientationOf(line.at, loop.extents)] : [0]
    if (parity !== 0 && orientation)
      return (swapped === (orientation === 'transposed') ? 1 : parity) * named(`${source} ${line.at.offset} in ${rest}`)
    return named(`${source} ${line.at.offset} ${swapped ? [column, row] : [row, column]} ${rest}`)
  }

  const [plain, swapped]: Form[][] = [[], []]
  for (const line of loop.body) {
    plain.push(formOf(line, plain, false))
    swapped.push(formOf(line, swapped, true))
  }
  return loop.stores.map(({ value }) =>
    Math.abs(plain[value]) === Math.abs(swapped[value]) ? plain[value] / swapped[value] : 0,
  )
}
