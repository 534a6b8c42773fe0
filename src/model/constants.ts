// A part of a model with its parameters as constants, for the host to interpret.
import { bind } from '../../dsl/component/bind.js'
import type { Component, Draws } from '../../dsl/component/component.js'
import { numbersOf } from '../../dsl/component/constraint.js'
import type { Param } from '../../dsl/component/param.js'
import type { Paths } from '../../dsl/component/tree.js'
import { lookup } from '../../dsl/lookup.js'
import * as T from '../../dsl/tensor/index.js'
import type { Tensor } from '../../dsl/tensor/node.js'
import { type NumberArray, toNested } from '../../dsl/tensor/number-array.js'
import { sizeOf } from '../../dsl/tensor/shape.js'

/** What a part does at its parameters' values. Weights that have no values yet are drawn from `drawsOf`. */
export const bindConstants = <Behaviour>(
  part: Component<string, Behaviour>,
  paths: Paths,
  drawsOf: (param: Param) => Draws,
): Behaviour => {
  const values = new Map<Param, Tensor>()
  return bind(part, paths, (param, deferred) => {
    const { shape, initial } = deferred ?? { shape: [], initial: () => 0 }
    const drawn = (): NumberArray => {
      const draws = drawsOf(param)
      return { shape, data: new Float64Array(sizeOf(shape)).map((_, index) => initial(draws, index)) }
    }
    if (!values.has(param)) values.set(param, T.constant(toNested(numbersOf(param) ?? drawn())))
    return lookup(values, param)
  })
}
