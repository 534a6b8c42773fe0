import type { Register as Value } from '../lines.js'
import type { Memory, Register } from './encode.js'
import type { Frame } from './frame.js'
import type { Block, Life } from './liveness.js'

/** The values that are in machine registers. */
export type Assignment = readonly { readonly life: Life; readonly place: number; readonly isUnsaved: boolean }[]

/**
 * Assigns the machine registers of one kind, line by line. When they run out, the value that is needed last goes to the
 * stack (Belady, 1966). A block ends with the assignment that it began with, and a loop begins with its busiest values.
 */
export class Allocator {
  private readonly lives: readonly Life[]
  private readonly holders: (Life | undefined)[]
  /** As bits, the registers that hold nothing, and those that this line uses. */
  private empty: number
  private locked = 0

  constructor(
    private readonly kind: Value['kind'],
    private readonly registers: readonly Register[],
    private readonly frame: Frame,
    readonly move: (target: Register | Memory, source: Register | Memory) => void,
  ) {
    this.lives = frame.liveness.lives
    this.holders = new Array<undefined>(registers.length).fill(undefined)
    this.empty = (2 ** registers.length - 1) | 0
  }

  holds(value: Value): boolean {
    return this.lives[value.id].place >= 0
  }

  /** The value is in a register that this line's result may take. */
  isSpent(value: Value): boolean {
    const life = this.lives[value.id]
    return life.place >= 0 && this.frame.isDone(life)
  }

  /** The value where it is. */
  source(value: Value): Register | Memory {
    const life = this.lives[value.id]
    return life.place < 0 ? this.frame.home(life) : this.lock(life.place)
  }

  /** The value in a register. */
  read(value: Value): Register {
    const life = this.lives[value.id]
    if (life.place < 0) this.fetch(life, this.vacate(life.preferred))
    return this.lock(life.place)
  }

  /** A register for this line alone. */
  temporary(): Register {
    return this.lock(this.vacate(-1))
  }

  /** The register for a line's result, once its operands have theirs. It may be that of a donor which is done with. */
  target(result: Value, donors: readonly (Value | number)[]): Register {
    const life = this.lives[result.id]
    let place = life.place >= 0 ? life.place : this.isFree(life.preferred) ? life.preferred : -1
    for (let each = 0; place < 0 && each < donors.length; each++) {
      const donor = donors[each]
      if (typeof donor !== 'number' && donor.kind === this.kind && this.isSpent(donor))
        place = this.lives[donor.id].place
    }
    this.assign(life, place < 0 ? this.vacate(-1) : place)
    life.isUnsaved = true
    return this.lock(life.place)
  }

  /** The result's register, holding `value`, for an instruction that overwrites an operand. */
  overwrite(result: Value, value: Value): Register {
    const source = this.source(value)
    const target = this.target(result, [value])
    if (target !== source) this.move(target, source)
    return target
  }

  /** A variable where it is, for an instruction that changes it there. */
  change(variable: Value): Register | Memory {
    this.lives[variable.id].isUnsaved = true
    return this.source(variable)
  }

  /** Ends a line's hold on its registers. */
  unlock(): void {
    this.locked = 0
  }

  /** Frees the register and the slot of a value that is done with. */
  release(value: Value): void {
    const life = this.lives[value.id]
    if (!this.frame.isDone(life)) return
    if (life.place >= 0) this.drop(life)
    if (life.home) this.frame.forget(life)
  }

  /** Before a call, which keeps no register. */
  evictAll(): void {
    this.held().forEach((life) => this.evict(life))
  }

  /** Prepares for a block, and gives the assignment that `restore` must bring back at its end. */
  enter(block: Block, isLoop: boolean): Assignment {
    if (isLoop) this.arrangeFor(block)
    return this.held().map((life) => {
      life.preferred = life.place
      return { life, place: life.place, isUnsaved: (life.isUnsaved ||= block.changed.has(life)) }
    })
  }

  restore(assignment: Assignment): void {
    const kept = new Set(assignment.map(({ life }) => life))
    this.held().forEach((life) => kept.has(life) || this.evict(life))
    for (let wrong = assignment; (wrong = wrong.filter(({ life, place }) => life.place !== place)).length > 0;) {
      const ready = wrong.filter(({ place }) => !this.holders[place])
      ready.forEach(({ life, place }) => this.fetch(life, place))
      // Values that wait for one another's registers go through memory.
      if (ready.length === 0) this.evict(this.holders[wrong[0].place] as Life)
    }
    assignment.forEach(({ life, isUnsaved }) => (life.isUnsaved = isUnsaved))
  }

  private arrangeFor({ outer, changed, pressure, calls }: Block): void {
    if (calls) return this.evictAll()
    const count = this.registers.length
    const room = count - pressure[this.kind]
    let kept: Life[] = []
    outer.forEach((_, life) => life.register.kind === this.kind && kept.push(life))
    if (kept.length > room) {
      const weightOf = (life: Life): number => (outer.get(life) ?? 0) * (changed.has(life) ? 2 : 1)
      // An operand that stays in memory may need a register for a moment.
      kept = kept
        .sort((first, second) => weightOf(second) - weightOf(first))
        .filter((life, rank) => rank < room - 1 || (changed.has(life) && rank < count / 2))
    }
    let spare = room - kept.length - 2
    this.held().forEach((life) => !kept.includes(life) && (life.register.constant || spare-- <= 0) && this.evict(life))
    kept.forEach((life) => life.place < 0 && this.fetch(life, this.vacate(-1)))
  }

  private held(): Life[] {
    const lives: Life[] = []
    for (let bits = ~this.empty & ((2 ** this.registers.length - 1) | 0); bits !== 0; bits &= bits - 1)
      lives.push(this.holders[31 - Math.clz32(bits & -bits)] as Life)
    return lives
  }

  private lock(place: number): Register {
    this.locked |= 1 << place
    return this.registers[place]
  }

  private isFree(place: number): boolean {
    return place >= 0 && (this.empty & ~this.locked & (1 << place)) !== 0
  }

  private assign(life: Life, place: number): void {
    const holder = this.holders[place]
    if (holder) holder.place = -1
    this.holders[(life.place = place)] = life
    this.empty &= ~(1 << place)
  }

  private drop(life: Life): void {
    this.holders[life.place] = undefined
    this.empty |= 1 << life.place
    life.place = -1
  }

  /** Brings a value into an empty register, from memory or from another. */
  private fetch(life: Life, place: number): void {
    this.move(this.registers[place], life.place < 0 ? this.frame.home(life) : this.registers[life.place])
    if (life.place < 0) life.isUnsaved = false
    else this.drop(life)
    this.assign(life, place)
  }

  private evict(life: Life): void {
    if (life.isUnsaved) this.move(this.frame.home(life), this.registers[life.place])
    this.drop(life)
  }

  /** An empty register, if possible the one that is wanted. */
  private vacate(wanted: number): number {
    if (this.isFree(wanted)) return wanted
    const free = this.empty & ~this.locked
    if (free !== 0) return 31 - Math.clz32(free & -free)
    let best = -1
    for (let place = 0, farthest = -Infinity; place < this.holders.length; place++) {
      if (this.locked & (1 << place)) continue
      const life = this.holders[place] as Life
      // A value that memory has already costs no store.
      const cheapness = life.register.constant ? 4 : life.isUnsaved ? 1 : 2
      const distance = (this.frame.nextTouch(life) - this.frame.place) * cheapness
      if (distance <= farthest) continue
      best = place
      farthest = distance
    }
    this.evict(this.holders[best] as Life)
    return best
  }
}
