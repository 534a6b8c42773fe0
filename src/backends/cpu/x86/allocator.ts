import type { Register as Value } from '../lines.js'
import type { Memory, Register } from './encode.js'
import type { Frame } from './frame.js'
import type { Block } from './liveness.js'

/** What each machine register holds, and whether memory lacks that value. */
export interface Assignment {
  readonly holders: readonly (Value | undefined)[]
  readonly unsaved: readonly boolean[]
}

/**
 * Assigns the machine registers of one kind, line by line. When they run out, the value that is needed last goes to the
 * stack (Belady, 1966). A block ends with the assignment that it began with, and a loop begins with its busiest values.
 */
export class Allocator {
  private holders: (Value | undefined)[]
  private unsaved: boolean[]
  /** As bits, the registers that this line uses. */
  private locked = 0
  /** The register that each value had at the start of a block. */
  private readonly preferred = new Map<Value, number>()

  constructor(
    private readonly kind: Value['kind'],
    private readonly registers: readonly Register[],
    private readonly frame: Frame,
    readonly move: (target: Register | Memory, source: Register | Memory) => void,
  ) {
    this.holders = registers.map(() => undefined)
    this.unsaved = registers.map(() => false)
  }

  holds(value: Value): boolean {
    return this.holders.includes(value)
  }

  /** The value where it is. */
  source(value: Value): Register | Memory {
    const place = this.holders.indexOf(value)
    return place < 0 ? this.frame.home(value) : this.lock(place)
  }

  /** The value in a register. */
  read(value: Value): Register {
    const place = this.holders.indexOf(value)
    return this.lock(place < 0 ? this.fetch(value, this.vacate(value)) : place)
  }

  /** A register for this line alone. */
  temporary(): Register {
    return this.lock(this.vacate())
  }

  /** The register for a line's result, once its operands have theirs. It may be that of a donor which is done with. */
  target(result: Value, donors: readonly (Value | number)[]): Register {
    let place = this.holders.indexOf(result)
    const wanted = this.preferred.get(result) ?? -1
    for (let each = 0; each < donors.length && place < 0; each++) {
      const donor = donors[each]
      const held = typeof donor === 'number' ? -1 : this.holders.indexOf(donor)
      if (held >= 0 && (held === wanted || !this.isFree(wanted)) && this.frame.isDone(donor as Value)) place = held
    }
    if (place < 0) place = this.vacate(result)
    this.holders[place] = result
    this.unsaved[place] = true
    return this.lock(place)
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
    return this.holds(variable) ? this.target(variable, []) : this.frame.home(variable)
  }

  /** Ends a line's hold on its registers. */
  unlock(): void {
    this.locked = 0
  }

  /** Frees the register and the slot of a value that is done with. */
  release(value: Value): void {
    if (!this.frame.isDone(value)) return
    const place = this.holders.indexOf(value)
    if (place >= 0) this.holders[place] = undefined
    this.frame.forget(value)
  }

  /** Before a call, which keeps no register. */
  evictAll(): void {
    this.holders.forEach((_, place) => this.evict(place))
  }

  /** Prepares for a block, and gives the assignment that `restore` must bring back at its end. */
  enter(block: Block, isLoop: boolean): Assignment {
    if (isLoop) this.arrangeFor(block)
    this.holders.forEach((value, place) => {
      if (!value) return
      this.unsaved[place] ||= block.changed.has(value)
      this.preferred.set(value, place)
    })
    return { holders: [...this.holders], unsaved: [...this.unsaved] }
  }

  /** It leaves the processor's flags as they are. */
  restore({ holders, unsaved }: Assignment): void {
    this.holders.forEach((value, place) => value && !holders.includes(value) && this.evict(place))
    const isWrong = (value: Value | undefined, place: number): boolean => !!value && this.holders[place] !== value
    for (let wrong; (wrong = holders.findIndex(isWrong)) >= 0;) {
      const free = holders.findIndex((value, place) => isWrong(value, place) && !this.holders[place])
      // Values that wait for one another's registers go through memory.
      if (free < 0) this.evict(wrong)
      else this.fetch(holders[free] as Value, free)
    }
    this.unsaved = [...unsaved]
  }

  private arrangeFor({ outer, changed, pressure, calls }: Block): void {
    const count = this.registers.length
    const weightOf = (value: Value): number => (outer.get(value) ?? 0) * (changed.has(value) ? 2 : 1)
    const wanted = [...outer.keys()].filter(({ kind }) => kind === this.kind).sort((a, b) => weightOf(b) - weightOf(a))
    const room = calls ? 0 : count - pressure[this.kind]
    // An operand that stays in memory may need a register for a moment.
    const fitting = wanted.length <= room ? room : room - 1
    const kept = wanted.filter((value, rank) => rank < fitting || (!calls && changed.has(value) && rank < count / 2))
    let spare = room - kept.length - 2
    this.holders.forEach((value, place) => {
      if (value && !kept.includes(value) && (value.constant || spare-- <= 0)) this.evict(place)
    })
    for (const value of kept) if (!this.holds(value)) this.fetch(value, this.holders.indexOf(undefined))
  }

  private lock(place: number): Register {
    this.locked |= 1 << place
    return this.registers[place]
  }

  private isFree(place: number): boolean {
    return place >= 0 && !this.holders[place] && !(this.locked & (1 << place))
  }

  /** Brings a value into an empty register, from memory or from another. */
  private fetch(value: Value, place: number): number {
    const from = this.holders.indexOf(value)
    this.move(this.registers[place], from < 0 ? this.frame.home(value) : this.registers[from])
    this.unsaved[place] = from >= 0 && this.unsaved[from]
    if (from >= 0) this.holders[from] = undefined
    this.holders[place] = value
    return place
  }

  private evict(place: number): void {
    const value = this.holders[place]
    if (value && this.unsaved[place]) this.move(this.frame.home(value), this.registers[place])
    this.holders[place] = undefined
  }

  /** An empty register, if possible the one that the value had before. */
  private vacate(value?: Value): number {
    const wanted = (value && this.preferred.get(value)) ?? -1
    if (this.isFree(wanted)) return wanted
    const { holders, frame } = this
    for (let place = holders.length - 1; place >= 0; place--) if (this.isFree(place)) return place
    let best = -1
    for (let place = 0, farthest = -1; place < holders.length; place++) {
      if (this.locked & (1 << place)) continue
      const holder = holders[place] as Value
      // A value that memory has already costs no store.
      const distance = (frame.nextTouch(holder) - frame.place) * (holder.constant ? 4 : this.unsaved[place] ? 1 : 2)
      if (distance > farthest) {
        best = place
        farthest = distance
      }
    }
    this.evict(best)
    return best
  }
}
