import type { Elementwise } from '../../dsl/tensor/node.js'
import type { Instruction, Loop, Storage } from './plan.js'
import { showNumber } from './program.js'
import { orientationOf } from './regions.js'

/** A value up to the order of its sums and products. Equal values have equal numbers, and opposite values opposite ones. */
type Form = number

const even: readonly Elementwise[] = ['square', 'abs', 'cos']
const odd: readonly Elementwise[] = ['sin', 'tanh', 'atan']
/** These give the same bits for +0 and −0. */
const blindToZeroSign: readonly Elementwise[] = [
  ...even,
  'exp',
  'log',
  'erfc',
  'logGamma',
  'less',
  'lessEqual',
  'equal',
]
const commutative: readonly Elementwise[] = ['maximum', 'minimum', 'equal']

/** Shared subexpressions could make a flattened sum or product exponentially long. */
const mostTerms = 32

const ascending = (forms: readonly Form[]): Form[] => forms.toSorted((first, second) => first - second)
const signOf = (forms: readonly Form[]): number => forms.reduce((sign, form) => sign * Math.sign(form), 1)

/**
 * A value in two forms. The loose one takes −0 for +0, and so has xⱼ − xᵢ = −(xᵢ − xⱼ). The strict one does not, since at
 * a tie both are +0. Only a pole at zero tells them apart, as in 1/x, so an operand there counts in its strict form.
 */
interface Value {
  readonly loose: Form
  readonly strict: Form
}

/** What swapping rows and columns multiplies each form by: 1 if it is symmetric, −1 if antisymmetric, and 0 for neither. */
export type Parity = Readonly<Record<keyof Value, number>>

export const noParity: Parity = { loose: 0, strict: 0 }

/**
 * The parity of what each store writes in the first two axes, as far as it can be proved, up to rounding.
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

  /** With `sign` −1, the sum is written as the negative of the sum of the negated terms. */
  const sum = (name: string, all: readonly Form[], sign: number): Form => {
    const parts = ascending(all.map((term) => sign * term))
    terms.set(named(`${name} ${parts}`), parts)
    return sign * named(`${name} ${parts}`)
  }

  const looseSum = (operands: readonly Form[]): Form => {
    const spread = operands.flatMap(
      (whole) => terms.get(Math.abs(whole))?.map((part) => part * Math.sign(whole)) ?? whole,
    )
    const all = spread.length <= mostTerms ? spread : operands
    return sum('add', all, Math.sign(all.reduce((least, term) => (Math.abs(term) < Math.abs(least) ? term : least))))
  }

  /** A sum is −0 only if all of its terms are, in whatever order. A negated sum is one term. */
  const strictSum = (operands: readonly Form[]): Form => {
    const spread = operands.flatMap((whole) => terms.get(whole) ?? whole)
    return sum('strictly add', spread.length <= mostTerms ? spread : operands, 1)
  }

  const product = (operands: readonly Form[]): Form => {
    const spread = operands.flatMap((whole) => factors.get(Math.abs(whole)) ?? Math.abs(whole))
    const parts = ascending(spread.length <= mostTerms ? spread : operands.map(Math.abs))
    factors.set(named(`mul ${parts}`), parts)
    return signOf(operands) * named(`mul ${parts}`)
  }

  const oddly = (name: string, operand: Form): Form => Math.sign(operand) * named(`${name} ${Math.abs(operand)}`)

  const applied = (apply: Elementwise, values: readonly Value[], form: keyof Value): Form => {
    const operands = values.map((value) => value[form])
    const add = form === 'loose' ? looseSum : strictSum
    if (apply === 'neg') return -operands[0]
    if (apply === 'add' || apply === 'sub') return add([operands[0], apply === 'add' ? operands[1] : -operands[1]])
    if (apply === 'mul') return product(operands)
    if (apply === 'div') return product([operands[0], oddly('1/', values[1].strict)])
    if (apply === 'digamma') return named(`digamma ${values[0].strict}`)
    if (odd.includes(apply)) return oddly(apply, operands[0])
    if (even.includes(apply)) return named(`${apply} ${Math.abs(operands[0])}`)
    // The maximum of +0 and −0 may be whichever comes first.
    return named(`${apply} ${form === 'loose' && commutative.includes(apply) ? ascending(operands) : operands}`)
  }

  const valueOf = (line: Instruction, earlier: readonly Value[], swapped: boolean): Value => {
    const both = (form: Form): Value => ({ loose: form, strict: form })
    if (line.kind === 'number') return both(named(`number ${showNumber(line.value)}`))
    if (line.kind === 'apply') {
      const operands = line.operands.map((operand) => earlier[operand])
      const loose = applied(line.apply, operands, 'loose')
      return blindToZeroSign.includes(line.apply)
        ? both(loose)
        : { loose, strict: applied(line.apply, operands, 'strict') }
    }
    const source = `${line.kind === 'load' ? `@${line.at.storage.id}` : 'position'} ${line.at.offset}`
    const [row, column, ...rest] = line.at.strides
    const orientation = line.kind === 'load' ? orientationOf(line.at, loop.extents) : undefined
    const parity = line.kind === 'load' && orientation ? parityOf(line.at.storage) : noParity
    const formWith = (sign: number): Form =>
      sign === 0
        ? named(`${source} ${swapped ? [column, row] : [row, column]} ${rest}`)
        : (swapped === (orientation === 'transposed') ? 1 : sign) * named(`${source} in ${rest}`)
    return { loose: formWith(parity.loose), strict: formWith(parity.strict) }
  }

  const [plain, swapped]: Value[][] = [[], []]
  for (const line of loop.body) {
    plain.push(valueOf(line, plain, false))
    swapped.push(valueOf(line, swapped, true))
  }
  const ratio = (first: Form, second: Form): number => (Math.abs(first) === Math.abs(second) ? first / second : 0)
  return loop.stores.map(({ value, combine }) => {
    const loose = ratio(plain[value].loose, swapped[value].loose)
    // A sum starts from +0, and so is never −0.
    const strict = combine === 'sum' ? Math.max(0, loose) : ratio(plain[value].strict, swapped[value].strict)
    return { loose, strict }
  })
}
