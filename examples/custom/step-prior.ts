// An implicit prior that is no neural network: random staircases, inside a DVIP.
import { fit, Implicit, Models, run, score, Setting, Tensor } from 'stochos'
import { assertLaws, checkImplicit } from 'stochos/properties'

const { add, dot, matmul, mul, sigmoid } = Tensor

/** A sum of steps of random heights, across random planes. A hard step would give `sharpness` and `spread` no gradient. */
const staircases = Implicit.define({
  name: 'staircases',
  params: { height: 0.5, spread: 1, sharpness: 10 },
  settings: { steps: Setting.optional(Setting.wholeNumber(1), 4) },
  value: (point, { height, spread, sharpness, steps }, { random }) => {
    const past = add(matmul(point, random.normal([point.shape[0], steps])), mul(spread, random.normal([steps])))
    return mul(height, dot(sigmoid(mul(sharpness, past)), random.normal([steps])))
  },
})

await assertLaws(checkImplicit(staircases()))

const terraces = (count: number): { x: number[]; y: number[] } => {
  const x = Array.from({ length: count }, (_, row) => -2 + (4 * (row + 0.5)) / count)
  return { x, y: x.map((at) => (at < -0.8 ? -1 : at < 0.6 ? 1 : 0)) }
}

const dvip = Models.dvip({ inputs: 1, layers: 2, prior: () => staircases() })
const fitted = await run(fit(dvip, terraces(100), { steps: 1500 }))
const { rmse } = await run(score(fitted, terraces(61)))
console.log(`staircases: RMSE ${rmse.toFixed(3)}`)
