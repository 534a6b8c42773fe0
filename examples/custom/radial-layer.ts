// A new layer: radial basis functions at learned centres. It takes the collapsed bound alone, and the ELBO in a stack.
import { fit, Likelihood, model, Objective, Param, Process, run, score, Setting, Tensor } from 'stochos'
import { assertLaws, checkProcess } from 'stochos/properties'

const { div, exp, expandDims, mul, square, sub, sum } = Tensor

const radial = Process.defineLayer({
  name: 'radial',
  params: { centres: Param.deferred(), lengthscale: 0.5 },
  settings: { count: Setting.optional(Setting.wholeNumber(1), 10) },
  methods: ({ centres, lengthscale, count }) => ({
    basis: (x, { initial }) => {
      const columns = x.shape[1]
      // The centres are initialised at some of the training rows, where those are known.
      const at = centres([count, columns], (draws, index) => {
        const inputs = initial?.inputs()
        if (!inputs) return draws.normal()
        const row = Math.floor((Math.floor(index / columns) * inputs.shape[0]) / count)
        return inputs.data[row * columns + (index % columns)]
      })
      return { features: exp(mul(-0.5, sum(square(div(sub(expandDims(at, 1), x), lengthscale)), 2))) }
    },
  }),
})

await assertLaws(checkProcess(radial()))

const table = (curve: (at: number) => number, count: number): { x: number[]; y: number[] } => {
  const x = Array.from({ length: count }, (_, row) => -2 + (4 * (row + 0.5)) / count)
  return { x, y: x.map(curve) }
}
const sine = (at: number): number => Math.sin(3 * at)
const noise = Likelihood.gaussian({ variance: Param.fixed(0.01) })

const alone = await run(fit(model(radial(), noise), table(sine, 100), { objective: Objective.collapsed() }))
console.log(`sine: RMSE ${(await run(score(alone, table(sine, 60)))).rmse.toFixed(3)}`)

const deep = await run(fit(model(Process.stack(radial(), radial()), noise), table(Math.sign, 100), { steps: 2000 }))
console.log(`step: RMSE ${(await run(score(deep, table(Math.sign, 30)))).rmse.toFixed(3)}`)
