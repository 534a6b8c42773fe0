import { failure } from '../../dsl/errors.js'
import { mapValues } from '../../dsl/lookup.js'
import type { NumberArray } from '../../dsl/tensor/number-array.js'
import { epsilonInput, jitterInput } from '../../dsl/tensor/factorize.js'
import * as T from '../../dsl/tensor/index.js'
import type { Pausable } from '../../dsl/pausable.js'
import { refusePlaceholders, type Tensor } from '../../dsl/tensor/node.js'
import { counterLimit, roundInput, seedInput } from '../../dsl/tensor/random.js'
import { sizeOf } from '../../dsl/tensor/shape.js'
import type { Backend, RunQueue } from '../backends/backend.js'
import { type Guard, guardsOf } from '../compiler/guards.js'
import { type Program, showProgram } from '../compiler/program.js'
import { dueTurn, inTurns, inSlices } from '../event-loop.js'
import { machineEpsilon, type Precision } from '../precision.js'
import { acquire, type CacheEntry } from './cache.js'
import { type Feeds, mayBeRefilled } from './feeds.js'
import {
  type Attempt,
  programsOf,
  resultInput,
  type RunningIteration,
  solve,
  type WarmStarts,
  withoutIterations,
} from './fixed-points.js'
import { type Tables, withoutTables } from './tables.js'

/** Where and how a verb runs, with every default filled in. */
export interface Environment {
  readonly backend: Backend
  readonly precision: Precision
  readonly seed: number
}

/** A matrix that could only be factorised after each diagonal entry had grown by `relative` times its own scale. */
export interface Jitter {
  readonly matrix: string
  readonly relative: number
}

/** The jitters tried, in turn. They start above rounding error, and end before they could pass for a model's noise. */
const jitterLevels: Readonly<Record<Precision, readonly number[]>> = {
  float64: [1e-12, 1e-11, 1e-10, 1e-9, 1e-8, 1e-7, 1e-6],
  float32: [1e-5, 1e-4, 1e-3],
}

export interface Request<Name extends string> {
  readonly outputs: Readonly<Record<Name, Tensor>>
  readonly updates?: Program['updates']
  /** The inputs and the first state. The arrays must never change afterwards. */
  readonly feeds: Feeds
  /** Jitter to start from. */
  readonly jitter?: readonly Jitter[]
  /** Set where the work is so long, as a fit's is, that compiling the program again would hardly show. It then waits for no other. */
  readonly lastUse?: boolean
}

/** Runs some work in a new session on one program. */
export type Opener<Name extends string> = <Result>(use: (session: Session<Name>) => Promise<Result>) => Promise<Result>

const guardFlags = 'success of the factorisations'

/** The open sessions that are a `lastUse`. While there are several, each asks for a core of its own. */
let longSessions = 0

/** A running program, and the jitter that its factorisations have needed so far. */
export class Session<Name extends string> {
  /** It is replaced, and never changed, so a fit can keep it at each step without a copy. */
  jitter: Jitter[] = []
  private readonly round = new Float64Array(1)
  /** The numbers that its tables are computed from. */
  private readonly sources = new Map<string, Float64Array>()

  private constructor(
    private readonly entry: CacheEntry,
    private readonly program: Program,
    private readonly guards: readonly Guard[],
    private readonly iterations: readonly RunningIteration[],
    private readonly tables: Tables | undefined,
    private readonly isBesideOthers: () => boolean,
  ) {}

  /** Compiles or finds the program, runs `use` on it, and releases it whatever happens. */
  static async with<Name extends string, Result>(
    environment: Environment,
    request: Request<Name>,
    use: (session: Session<Name>) => Promise<Result>,
  ): Promise<Result> {
    return Session.opener(environment, request)(use)
  }

  /**
   * `with`, for many sessions on one program. Its graph is walked only once. A session holds the programs of its
   * iterations too. Their keys carry their `level` in the order of opening, so no two sessions wait for each other.
   */
  static opener<Name extends string>(
    environment: Environment,
    { outputs, updates = {}, feeds, jitter = [], lastUse }: Request<Name>,
    level: string = '',
  ): Opener<Name> {
    const { backend, precision, seed } = environment
    const roots = [...Object.values<Tensor>(outputs), ...Object.values(updates)]
    refusePlaceholders(roots)
    const guards = guardsOf(roots)
    const flags = guards.length > 0 ? T.stack(guards.map(({ sound }) => sound)) : T.constant(1)
    const { program: withTables, iterations } = withoutIterations({
      precision,
      outputs: { [guardFlags]: flags, ...outputs },
      updates,
    })
    const { program, tables } = withoutTables(withTables)
    const key = level + showProgram(program)
    const openers = iterations.map((iteration, place) =>
      mapValues(programsOf(iteration), (own, part) =>
        Session.opener(environment, { ...own, feeds: new Map(), lastUse }, `${level}${place} ${part} `),
      ),
    )
    const isBesideOthers = (): boolean => Boolean(lastUse) && longSessions > 1
    const open = async <Result>(
      use: (session: Session<Name>) => Promise<Result>,
      running: readonly RunningIteration[],
    ): Promise<Result> => {
      const place = running.length
      const [iteration, next] = [iterations[place], openers[place]]
      if (iteration)
        return next.setup((setup) => next.step((step) => open(use, [...running, { iteration, place, setup, step }])))
      await dueTurn()
      const entry = await acquire(backend, program, key, lastUse)
      try {
        const session = new Session<Name>(entry, program, guards, running, tables, isBesideOthers)
        session.write(epsilonInput, Float64Array.of(machineEpsilon[precision]))
        session.write(seedInput, Float64Array.of(seed))
        for (const { matrix } of guards) session.write(jitterInput(matrix), Float64Array.of(0))
        for (const { matrix, relative } of jitter) session.setJitter(matrix, relative)
        for (const [name, data] of feeds) session.write(name, data)
        return await use(session)
      } finally {
        entry.release()
      }
    }
    if (!lastUse || level) return (use) => open(use, [])
    return (use) => {
      longSessions++
      return open(use, []).finally(() => longSessions--)
    }
  }

  get mostAtOnce(): number {
    return this.entry.executable.mostAtOnce ?? 1
  }

  get hasFixedPoints(): boolean {
    return this.iterations.length > 0
  }

  /** Whether another caller is waiting for this program. */
  get isAwaited(): boolean {
    return this.entry.isAwaited()
  }

  write(name: string, data: Float64Array): void {
    const mayChange = mayBeRefilled(data)
    if (this.iterations.length > 0) this.writeToIterations(name, data)
    if (this.tables?.sources.has(name)) this.sources.set(name, mayChange ? data.slice() : data)
    const { executable, written } = this.entry
    if (!mayChange && written.get(name)?.has(data)) return
    executable.write(name, data)
    if (mayChange || name in this.program.updates) written.delete(name)
    else written.set(name, new WeakSet([data]))
  }

  /** Sets a batch's inputs, and gives the next run random draws of its own. */
  startRound(round: number, inputs: Readonly<Record<string, NumberArray>>): void {
    this.round[0] = round % counterLimit
    this.write(roundInput, this.round)
    for (const name in inputs) this.write(name, inputs[name].data)
  }

  read(name: string): Promise<Float64Array> {
    return this.entry.executable.read(name)
  }

  /** Runs once with the present jitter. The outputs mean nothing if a factorisation has `failed`. */
  async attempt(warmStarts?: WarmStarts): Promise<Attempt<Name>> {
    const unsolved = this.iterations.length > 0 && (await this.feedFixedPoints(warmStarts))
    if (unsolved) {
      const zeros = mapValues(this.program.outputs, ({ shape }) => new Float64Array(sizeOf(shape)))
      return { outputs: zeros as Record<Name, Float64Array>, failed: unsolved }
    }
    if (this.tables) await inTurns(this.writeTables())
    const turn = dueTurn()
    if (turn) await turn
    const all = await this.entry.executable.run(this.isBesideOthers())
    const outputs = {} as Record<Name, Float64Array>
    for (const name in all) if (name !== guardFlags) outputs[name as Name] = all[name]
    return { outputs, failed: this.guards.find((_, place) => all[guardFlags][place] !== 1) }
  }

  /** Set if the backend can start runs without waiting. These are not watched for failed factorisations. */
  get queue(): RunQueue | undefined {
    const queue = this.iterations.length > 0 ? undefined : this.entry.executable.queue
    if (!queue || !this.tables) return queue
    return {
      capacity: queue.capacity,
      send: () => {
        // A run is sent at once, so the tables are computed to their end without pausing.
        Array.from(this.writeTables())
        queue.send()
      },
      receive: () => queue.receive(),
    }
  }

  /** Runs, raising the jitter of a matrix that fails until it factorises. The jitter stays for later runs. */
  async run(warmStarts?: WarmStarts): Promise<Record<Name, Float64Array>> {
    for (;;) {
      const { outputs, failed } = await this.attempt(warmStarts)
      if (!failed) return outputs
      const { matrix, remedy } = failed
      const tried = this.jitter.find((one) => one.matrix === matrix)?.relative ?? 0
      const next = jitterLevels[this.program.precision].find((jitter) => jitter > tried)
      if (next === undefined) {
        const problem = `it is not positive definite, even with a relative jitter of ${tried.toExponential()} on its diagonal`
        throw failure('FactorizationError', { place: matrix, problem, remedy }, { matrix })
      }
      this.setJitter(matrix, next)
    }
  }

  private *writeTables(): Pausable<void> {
    for (const [name, data] of this.tables ? yield* this.tables.valuesFor(this.sources) : []) this.write(name, data)
  }

  private writeToIterations(name: string, data: Float64Array): void {
    for (const { setup, step } of this.iterations) for (const runner of [setup, step]) runner.write(name, data)
  }

  /** Runs each iteration, and writes its results to the program's inputs. It gives the factorisation that fails, if one does. */
  private async feedFixedPoints(warmStarts: WarmStarts | undefined): Promise<Guard | undefined> {
    for (const name in this.program.updates) this.writeToIterations(name, await this.read(name))
    for (const running of this.iterations) {
      const { outputs, failed } = await solve(running, this.program.precision, warmStarts)
      if (failed) return failed
      for (const [key, data] of Object.entries(outputs))
        this.entry.executable.write(resultInput(running.place, key), data)
    }
    return undefined
  }

  private setJitter(matrix: string, relative: number): void {
    const place = this.jitter.findIndex((one) => one.matrix === matrix)
    this.jitter = this.jitter.toSpliced(place < 0 ? Infinity : place, 1, { matrix, relative })
    this.write(jitterInput(matrix), Float64Array.of(relative))
  }
}

export const requireFinite = (place: string, data: Float64Array): void => {
  // A callback for each number of a large factor would hold the event loop up.
  let first = 0
  while (first < data.length && Number.isFinite(data[first])) first++
  if (first === data.length) return
  throw failure('NumericalError', {
    place,
    problem: `it came out as ${data[first]}`,
    remedy:
      'Look for a noise variance of 0, an overflow, or a square root, logarithm or division at 0, in the model; standardised data or float64 on cpu() may help',
  })
}

/** `requireFinite` for an array that may be as large as a factor. */
export const requireFiniteInSlices = (place: string, data: Float64Array): Promise<void> =>
  inSlices(data.length, (from, to) => requireFinite(place, data.subarray(from, to)))

/** Runs a program once. Outputs are named as an error should name them, and all come back finite. */
export const compute = <Name extends string>(
  environment: Environment,
  request: Request<Name>,
): Promise<{ values: Record<Name, NumberArray>; jitter: Jitter[] }> =>
  Session.with(environment, request, async (session) => {
    const values: Record<string, NumberArray> = {}
    for (const [name, data] of Object.entries<Float64Array>(await session.run())) {
      await requireFiniteInSlices(name, data)
      values[name] = { shape: request.outputs[name as Name].shape, data }
    }
    return { values: values as Record<Name, NumberArray>, jitter: session.jitter }
  })
