import { compile, type Component, run, type Tensor, type Tracing, type VerbOptions } from 'stochos'

type Lists = Readonly<Record<string, readonly number[]>>

/** The numbers of one tensor, which is built from vectors by name and perhaps from a part. */
export const valueOf = async <Behaviour>(
  build: (tracing: Tracing<Behaviour>) => Tensor,
  vectors: Lists = {},
  { part, ...options }: VerbOptions & { readonly part?: Component<string, Behaviour> } = {},
): Promise<number[]> => {
  const inputs = Object.fromEntries(Object.entries(vectors).map(([name, { length }]) => [name, [length]]))
  const program = await run(compile({ part, inputs, outputs: (tracing) => ({ value: build(tracing) }) }, options))
  return [...(await run(program.call(vectors))).outputs.value]
}
