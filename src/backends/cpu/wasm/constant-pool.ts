import { webAssembly } from '../../../compiler/target.js'
import type { Register } from '../lines.js'

const { vectorBytes } = webAssembly

/** The vector constants of a module. V8 builds `v128.const` from integer registers at each use, so a load is faster. */
export class ConstantPool {
  private readonly places = new Map<string, number>()
  private readonly vectors: Uint8Array[] = []

  constructor(readonly address: number) {}

  /** The instruction that loads a constant. */
  load({ key, lanes }: NonNullable<Register['constant']>): string {
    const place = this.places.get(key) ?? this.vectors.push(new Uint8Array(lanes().buffer)) - 1
    this.places.set(key, place)
    return `(v128.load offset=${this.address + vectorBytes * place} (i32.const 0))`
  }

  get bytes(): number {
    return vectorBytes * this.vectors.length
  }

  writeTo({ buffer }: WebAssembly.Memory): void {
    this.vectors.forEach((bytes, place) => new Uint8Array(buffer, this.address + vectorBytes * place).set(bytes))
  }
}
