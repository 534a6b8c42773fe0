import { condition, type Fitted, predict, run, sample, Tasks } from 'stochos'
import { savePlot } from 'stochos/files'
import { plotImages } from 'stochos/plot'
import type { ImageSet } from './image-sets.js'

/** Writes STEM-prior.svg, with the prior mean and what one pixel does to it, and STEM-samples.svg, given a tenth of the pixels. */
export const drawCompletions = async (
  fitted: Fitted<number>,
  images: ImageSet['test'],
  shape: ImageSet['shape'],
  stem: string,
): Promise<void> => {
  const { height, width, channels } = shape
  const everywhere = Tasks.pixels(shape)
  const meanOf = async (given: Fitted<number>): Promise<number[]> => (await run(predict(given, everywhere))).mean.flat()
  const save = (name: string, panels: readonly [string, ArrayLike<number>][], columns: number): Promise<unknown> => {
    const options = { shape, captions: panels.map(([caption]) => caption), range: [-0.5, 0.5] as const, columns }
    return run(
      savePlot(
        plotImages(
          panels.map(([, image]) => image),
          options,
        ),
        `${stem}-${name}.svg`,
      ),
    )
  }

  const effects: [string, number[]][] = [['prior mean', await meanOf(await run(condition(fitted, { x: [], y: [] })))]]
  for (const [down, across] of [
    [0.5, 0.5],
    [0.25, 0.55],
    [0.5, 0.3],
  ]) {
    const [row, column] = [Math.floor(down * height), Math.floor(across * width)]
    for (const [name, intensity] of Object.entries({ white: 0.5, black: -0.5 })) {
      const pixel = { x: [everywhere[row * width + column]], y: [new Array<number>(channels).fill(intensity)] }
      effects.push([`${row}, ${column} ${name}`, await meanOf(await run(condition(fitted, pixel)))])
    }
  }
  await save('prior', effects, effects.length)

  const completions: [string, ArrayLike<number>][] = []
  for (const [seed, image] of images.slice(0, 5).entries()) {
    const tasks = Tasks.images([image], { ...shape, context: Math.round(0.1 * height * width), target: 1 })
    const [{ context }] = await run(Tasks.take(tasks, { count: 1, seed }))
    const seen = new Set(context.x.map(String))
    const given = await run(condition(fitted, context))
    const samples = await run(sample(given, everywhere, { count: 4, seed, latent: true }))
    completions.push(
      ['original', image],
      [
        '10% of it',
        image.map((value, place) => (seen.has(String(everywhere[Math.floor(place / channels)])) ? value : -0.15)),
      ],
      ['mean', await meanOf(given)],
      ...samples.map((one): [string, number[]] => ['sample', one.flat()]),
    )
  }
  await save('samples', completions, 7)
}
