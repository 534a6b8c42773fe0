/** The vector constants of a module. V8 builds `v128.const` from integer registers at each use, so a load is faster. */
export class ConstantPool {
  private readonly places = new Map<string, number>()
  private readonly vectors: Uint8Array[] = []

  constructor(readonly address: number) {}

  /** The instruction that loads the 16 bytes known by this key. */
  load(key: string, lanes: () => ArrayBufferView): string {
    const place = this.places.get(key) ?? this.vectors.push(new Uint8Array(lanes().buffer)) - 1
    this.places.set(key, place)
    return `(v128.load offset=${this.address + 16 * place} (i32.const 0))`
  }

  get bytes(): number {
    return 16 * this.vectors.length
  }

  writeTo(memory: WebAssembly.Memory): void {
    this.vectors.forEach((bytes, place) => new Uint8Array(memory.buffer, this.address + 16 * place, 16).set(bytes))
  }
}
