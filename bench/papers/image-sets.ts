// Images for completion, with intensities from −0.5 to 0.5.
import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { readMnist } from '../../examples/support/mnist.js'
import { stop } from './stop.js'

export interface ImageSet {
  readonly shape: { readonly height: number; readonly width: number; readonly channels: number }
  readonly train: Float32Array[]
  readonly test: Float32Array[]
}

export const readDigits = (): ImageSet => {
  const [train, test] = (['train', 't10k'] as const).map((part) =>
    readMnist(part, 60_000).x.map((image) => image.map((ink) => ink - 0.5)),
  )
  return { shape: { height: 28, width: 28, channels: 1 }, train, test }
}

/** The PNG and JPEG files of a folder, scaled and cropped to 32 × 32. The last tenth by name are for testing. */
export const readColourImages = async (folder: string | undefined): Promise<ImageSet> => {
  const names =
    folder && existsSync(folder) ? readdirSync(folder).filter((name) => /^[^.].*\.(png|jpe?g)$/i.test(name)) : []
  if (!folder || names.length < 10) return stop('--data: give a folder that holds ten or more PNG or JPEG files.')
  const { default: sharp } = await import('sharp')
  const images: Float32Array[] = []
  for (const name of names.sort()) {
    const bytes = await sharp(join(folder, name))
      .resize(32, 32)
      .removeAlpha()
      .toColourspace('srgb')
      .raw()
      .toBuffer()
      .catch(({ message }: Error) =>
        stop(`${name}: it is no readable image (${message}). Replace it, or take it out of ${folder}.`),
      )
    images.push(Float32Array.from(bytes, (byte) => byte / 255 - 0.5))
  }
  const cut = Math.floor(0.9 * images.length)
  return { shape: { height: 32, width: 32, channels: 3 }, train: images.slice(0, cut), test: images.slice(cut) }
}
