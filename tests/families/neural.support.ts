import { required } from '../../dsl/component/setting.js'
import { anyProcess, define } from '../../dsl/process/process.js'
import type { BatchedRandomSource } from '../../dsl/tensor/random.js'
import { sizeOf } from '../../dsl/tensor/shape.js'
import { vmapTree } from '../../dsl/tensor/vmap.js'
import { drawsFor } from '../../src/draws.js'
import { condition, type Model, Models, reference, run, Tensor } from '../../src/index.js'
import { changed, mapNumbers, normalRows } from './models.support.js'
import { heads, type Kind, type Pairs, rank, type Script, type Split, upTo, width } from './neural-formulas.support.js'

export const kinds: readonly Kind[] = ['cnp', 'np', 'anp', 'bnp', 'banp', 'dknp']

export const precisely = { backend: reference(), precision: 'float64' } as const

export const nothing: Pairs = { x: [], y: [] }

export interface Design {
  readonly inputs: number
  readonly outputs: number
  readonly fourier?: { readonly count: number; readonly highest: number }
}

export const curve: Design = { inputs: 1, outputs: 1 }
export const surface: Design = { inputs: 2, outputs: 2, fourier: { count: 2, highest: 3 } }

export const tiny = (kind: Kind, design: Design): Model<number> => {
  if (kind === 'dknp') return Models.dknp({ ...design, width, heads, rank })
  if (kind === 'anp' || kind === 'banp') return Models[kind]({ ...design, width, heads })
  return Models[kind]({ ...design, width })
}

/** Untrained, with its weights doubled and all values moved. At its start a narrow network all but ignores the context. */
export const lively = async (subject: Model<number>): Promise<Model<number>> =>
  changed((await run(condition(subject, nothing, precisely))).model, (name, { value, trainable }) => {
    if (!trainable || value === undefined) return undefined
    const draws = drawsFor(4, name)
    return mapNumbers(value, (start) => (name.endsWith('weights') ? 2 : 1) * start + 0.1 * draws.normal())
  })

export const pairsOf = (rows: number, { inputs, outputs }: Design, purpose: string): Pairs => ({
  x: normalRows(rows, inputs, `${purpose} x`),
  y: normalRows(rows, outputs, `${purpose} y`),
})

export const splitOf = (context: number, target: number, design: Design): Split => ({
  context: pairsOf(context, design, `context ${target}`),
  target: pairsOf(target, design, `target ${context}`),
})

export const script: Script = {
  normal: (draw, place) => 1.5 * Math.sin(1 + 2.3 * draw + 0.9 * place * (draw + 1)),
  uniform: (draw, resampling, row) => 0.5 + 0.49 * Math.sin(2 + 1.7 * draw + 4.1 * resampling + 1.1 * row * (draw + 1)),
}

const reciting = (lines: Script, random: BatchedRandomSource): BatchedRandomSource => ({
  ...random,
  repeat: (count, draw) =>
    vmapTree((index) => {
      const recite = (shape: readonly number[], at: (draw: number, place: number) => number): Tensor => {
        const table = upTo(count).map((own) => upTo(sizeOf(shape)).map((place) => at(own, place)))
        return Tensor.reshape(Tensor.gather(Tensor.constant(table), index), shape)
      }
      let resamplings = 0
      const uniform: BatchedRandomSource['uniform'] = (shape) => {
        const resampling = resamplings++
        return recite(shape, (own, row) => lines.uniform(own, resampling, row))
      }
      return draw({ ...random, uniform, normal: (shape) => recite(shape, lines.normal) })
    }, Tensor.iota(count)),
})

/** The same model, with known numbers for its process's draws. Its parameters' names gain a step, `of`. */
export const scripted = (subject: Model<number>, lines: Script = script): Model<number> => {
  const process = define({
    name: 'scripted',
    settings: { of: required(anyProcess) },
    traits: subject.traits,
    outputs: () => subject.outputs,
    methods: ({ of }) => ({
      ...of,
      at: (points, given) => of.at(points, { ...given, random: reciting(lines, given.random) }),
    }),
  })
  const { process: of } = subject.args
  if (!anyProcess.is(of)) throw new Error('expected a process')
  return { ...subject, args: { ...subject.args, process: process({ of }) } }
}
