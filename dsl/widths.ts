/** The width of a part's output: a number, or 'same' if it keeps the width of its input. `number` is not known in advance. */
export type Width = number | 'same'

export interface Sized<Inputs extends number = number, Outputs extends Width = Width> {
  readonly inputs?: Inputs
  readonly outputs?: Outputs
}

export type InputsOf<Part extends Sized> = NonNullable<Part['inputs']>

type After<Part extends Sized, Before extends number> =
  NonNullable<Part['outputs']> extends infer Outputs
    ? [Outputs] extends ['same']
      ? Before
      : [Outputs] extends [number]
        ? Outputs
        : number
    : never

/** `Part` if it can take this width, else a sentence, which the type checker then shows as what it expected. */
export type Taking<Part extends Sized, Incoming extends number> = number extends Incoming | InputsOf<Part>
  ? Part
  : Incoming extends InputsOf<Part>
    ? Part
    : `a part with ${Incoming} inputs, to follow the one before it; this one takes ${InputsOf<Part>}`

type Checked<Parts, Incoming extends number> = Parts extends readonly [infer First extends Sized, ...infer Rest]
  ? readonly [Taking<First, Incoming>, ...Checked<Rest, After<First, Incoming>>]
  : Parts

/** Parts to be applied in turn, whose widths must meet. */
export type Chain<Parts extends readonly Sized[]> =
  Parts extends Checked<Parts, number> ? Parts : Extract<Checked<Parts, number>, readonly unknown[]>

export type FirstInputs<Parts> = Parts extends readonly [infer First extends Sized, ...infer Rest]
  ? [NonNullable<First['outputs']>, number] extends ['same', InputsOf<First>]
    ? FirstInputs<Rest>
    : InputsOf<First>
  : number

export type LastOutputs<Parts> = Parts extends readonly [...infer Earlier, infer Last extends Sized]
  ? [NonNullable<Last['outputs']>] extends ['same']
    ? LastOutputs<Earlier>
    : After<Last, number>
  : Parts extends readonly []
    ? 'same'
    : number
