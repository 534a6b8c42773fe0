/* A user's program, for plain Node. Its types are checked against the packed declarations too. */
import { cpu, fit, Kernel, Likelihood, model, predict, Process, run, Tensor } from 'stochos'
import { assertLaws, checkKernel } from 'stochos/properties'
import { exportSavedModel, tensorflow } from 'stochos/tensorflow'
import { webgpu } from 'stochos/webgpu'

export const laplace = Kernel.define({
  name: 'laplace',
  params: { lengthscale: 1 },
  value: (x, y, { lengthscale }) =>
    Tensor.exp(Tensor.neg(Tensor.sum(Tensor.div(Tensor.abs(Tensor.sub(x, y)), lengthscale)))),
})

await assertLaws(checkKernel(laplace(), { cases: 12 }))

const x = Array.from({ length: 200 }, (_, row) => row / 20)
const y = x.map((value, row) => Math.sin(value) + 0.02 * (-1) ** row)
export const gp = model(Process.gp(Kernel.product(Kernel.rbf(), laplace({ lengthscale: 100 }))), Likelihood.gaussian())
const fitted = await run(fit(gp, { x, y }))
const { mean } = await run(predict(fitted, [2.525]))

if (!(Math.abs(mean[0] - Math.sin(2.525)) < 0.02)) throw new Error(`Predicted ${mean[0]} for sin(2.525)`)
console.log(`sin(2.525) ≈ ${mean[0].toFixed(3)}, with ${await cpu().linearAlgebra()}`)

// The optional peers are not installed here: exporting needs none, and each backend says how to get its own.
await run(exportSavedModel(fitted, 'saved-model'))
const refusal = await tensorflow().device().catch(String)
if (!refusal.includes('npm install @tensorflow/tfjs-node-gpu')) throw new Error(`tensorflow() gave ${refusal}`)
const lack = String(await webgpu().adapter().catch(String))
if (!lack.includes('npm install webgpu')) throw new Error(`webgpu() gave ${lack}`)
