// The six neural processes in plain JavaScript, read from a model's parameters. They share no code with the library.
import { average, logEvidence, normalLogDensity, total } from '../support/textbook.support.js'
import { dot, under, type Values } from './formulas.support.js'

type Vector = readonly number[]
type Matrix = readonly Vector[]

export type Kind = 'cnp' | 'np' | 'anp' | 'bnp' | 'banp' | 'dknp'

export interface Pairs {
  readonly x: Matrix
  readonly y: Matrix
}

export interface Split {
  readonly context: Pairs
  readonly target: Pairs
}

/** The random numbers of each draw: for the latent, and for the bootstrap's first and second resampling. */
export interface Script {
  normal(draw: number, place: number): number
  uniform(draw: number, resampling: number, row: number): number
}

/** By point and then by output: the mean, the deviation of the noise, and a row of W. */
export type Head = readonly { readonly mean: number; readonly deviation: number; readonly w: Vector }[]

export const [width, heads, rank, floor] = [8, 2, 3, 0.1]

export const upTo = (count: number): number[] => Array.from({ length: count }, (_, place) => place)
export const logMeanExp = (values: Vector): number => {
  const top = Math.max(...values)
  return top + Math.log(average(values.map((value) => Math.exp(value - top))))
}
export const joined = ({ context, target }: Split): Pairs => ({
  x: [...context.x, ...target.x],
  y: [...context.y, ...target.y],
})

const plus = (first: Vector, second: Vector): number[] => first.map((value, place) => value + second[place])
const relu = (x: Vector): number[] => x.map((value) => Math.max(0, value))
const deviationOf = (a: number): number => floor + (1 - floor) * Math.log1p(Math.exp(a))
const weighted = (weights: Vector, rows: Matrix): number[] =>
  rows[0].map((_, column) => rows.reduce((sum, row, place) => sum + weights[place] * row[column], 0))
const meanRow = (rows: Matrix): number[] =>
  rows.length === 0 ? upTo(width).fill(0) : rows[0].map((_, column) => average(rows.map((row) => row[column])))

const ending = (values: Values, suffix: string): unknown[] =>
  Object.keys(values).flatMap((name) => (name.endsWith(suffix) ? [values[name]] : []))

/** [x, sin ωx, cos ωx], if there are frequencies among these values. */
const featuresOf = (values: Values): ((x: Vector) => Vector) => {
  const [rates] = ending(values, 'frequencies') as Matrix[]
  return (x) => {
    const angles = (rates ?? []).flatMap((own, column) => own.map((rate) => rate * x[column]))
    return [...x, ...angles.map(Math.sin), ...angles.map(Math.cos)]
  }
}

/** The maps of the network at a path, with a ReLU between neighbours. */
const mlp = (values: Values, path: string): ((x: Vector) => Vector) => {
  const own = under(values, `${path}.network`)
  const [matrices, biases] = [ending(own, 'weights') as Matrix[], ending(own, 'bias') as Vector[]]
  const features = featuresOf(own)
  return (x) =>
    matrices.reduce((before: Vector, matrix, depth) => {
      const sums = weighted(depth > 0 ? relu(before) : before, matrix)
      return biases[depth] ? plus(sums, biases[depth]) : sums
    }, features(x))
}

const attend = (values: Values, path: string): ((queries: Matrix, keys: Matrix, of: Matrix) => Matrix) => {
  const [toQuery, toKey, toValue] = ['[0]', '[1].keys', '[1].values'].map((end) =>
    mlp(values, `${path}.of.parts${end}`),
  )
  const [after, affine] = [under(values, `${path}.network`), mlp(values, path)]
  const [gains, shifts] = ['gain', 'shift'].map((suffix) => ending(after, suffix) as Vector[])
  const normalized = (x: Vector, which: number): number[] => {
    const centre = average(x)
    const spread = Math.sqrt(average(x.map((value) => (value - centre) ** 2)) + 1e-5)
    return x.map((value, place) => (gains[which][place] * (value - centre)) / spread + shifts[which][place])
  }
  return (queries, keys, of) => {
    const [k, v] = [keys.map(toKey), of.map(toValue)]
    return queries.map(toQuery).map((q) => {
      const mixed = upTo(heads).flatMap((head) => {
        const cut = (x: Vector): Vector => x.slice((head * width) / heads, ((head + 1) * width) / heads)
        const scores = k.map((key) => Math.exp(dot(cut(q), cut(key)) / Math.sqrt(width)))
        const shares = scores.map((score) => score / total(scores))
        return k.length === 0 ? cut(q).map(() => 0) : weighted(shares, v.map(cut))
      })
      const u = normalized(plus(q, mixed), 0)
      return normalized(plus(u, relu(affine(u))), 1)
    })
  }
}

export interface Plain {
  /** One head for each draw. A bootstrap decodes the replicates given, by default its own. */
  predict(context: Pairs, x: Matrix, draws: number, replicates?: readonly Pairs[]): Head[]
  /** With no term for the bootstrap. */
  base(context: Pairs, x: Matrix): Head
  decode(context: Pairs, x: Matrix, z: Vector): Head
  latent(points: Pairs): { mean: Vector; deviation: Vector; at(draw: number): Vector }
  replicate(context: Pairs, draw: number): Pairs
}

export const plainOf = (kind: Kind, all: Values, script: Script): Plain => {
  const values = Object.fromEntries(Object.entries(all).map(([name, value]) => [name.replace('process.', ''), value]))
  const [attends, bootstraps, samples] = [
    ['anp', 'banp', 'dknp'],
    ['bnp', 'banp'],
    ['np', 'anp'],
  ].map((kinds) => kinds.includes(kind))
  const read = featuresOf(attends ? {} : values)
  const pairsOf = ({ x, y }: Pairs): Matrix => x.map((point, row) => [...read(point), ...y[row]])

  const pool = (path: string): ((points: Pairs) => Vector) => {
    const after = mlp(values, path)
    const inner = `${path}.of.of`
    const [before, self] = [mlp(values, attends ? `${inner}.of.parts[0].of` : inner), attend(values, inner)]
    return (points) => {
      const each = pairsOf(points).map(before)
      const active = each.map(relu)
      return after(meanRow(attends ? self(active, active, active) : each))
    }
  }
  const cross = (path: string): ((context: Pairs, x: Matrix) => Matrix) => {
    const inner = `${path}.of.parts[1].values.of`
    const [embed, outer, self] = [mlp(values, `${path}.of.parts[0].of`), attend(values, path), attend(values, inner)]
    const toValue = mlp(values, kind === 'dknp' ? inner : `${inner}.of.parts[0].of`)
    return (context, x) => {
      const each = pairsOf(context).map(toValue)
      return outer(x.map(embed), context.x.map(embed), kind === 'dknp' ? each : self(each, each, each))
    }
  }

  const decoupled = (context: Pairs, x: Matrix): Head => {
    const [first, second] = ['encoder.parts[0]', 'encoder.parts[1]']
    const embed = mlp(values, `${first}.of.of.parts[0].of`)
    const keys = context.x.map(embed)
    const rest = attend(values, `${second}.of`)(x.map(embed), keys, keys).map(mlp(values, second))
    const means = cross(`${first}.of`)(context, x).map(mlp(values, first))
    return means.flatMap((row, point) =>
      row.map((mean, output) => {
        const [a, ...w] = rest[point].slice(output * (rank + 1), (output + 1) * (rank + 1))
        return { mean, deviation: deviationOf(a), w: w.map((value) => value / Math.sqrt(rank)) }
      }),
    )
  }

  const encoding = bootstraps ? 'encoder.of.parts[0].of.parts[0]' : 'encoder.of.parts[0]'
  const first = attends ? cross(`${encoding}.parts[0]`) : undefined
  const [firstPool, secondPool] = [pool(`${encoding}.parts[0]`), pool(`${encoding}.parts[1]${samples ? '.of' : ''}`)]
  const encode = (context: Pairs, x: Matrix, z: Vector = secondPool(context)): Matrix =>
    (first?.(context, x) ?? x.map(() => firstPool(context))).map((row) => [...row, ...z])
  const [decoder, opening, b] = ['', '.of.parts[0]', '.of.parts[1]'].map((end) => mlp(values, `encoder${end}`))
  const decoded = (context: Pairs, x: Matrix, z?: Vector, replicate?: Pairs): Head => {
    const others = replicate && context.x.length > 0 ? encode(replicate, x).map(b) : undefined
    return encode(context, x, z).flatMap((row, point) => {
      const input = [...row, ...read(x[point])]
      const out = decoder(bootstraps ? relu(plus(opening(input), others?.[point] ?? upTo(width).fill(0))) : input)
      const outputs = out.length / 2
      return upTo(outputs).map((place) => ({ mean: out[place], deviation: deviationOf(out[outputs + place]), w: [] }))
    })
  }

  const base: Plain['base'] = kind === 'dknp' ? decoupled : (context, x) => decoded(context, x)
  const latent: Plain['latent'] = (points) => {
    const both = secondPool(points)
    const [mean, deviation] = [both.slice(0, width), both.slice(width).map((a) => 0.1 + 0.9 / (1 + Math.exp(-a)))]
    return { mean, deviation, at: (draw) => mean.map((m, place) => m + deviation[place] * script.normal(draw, place)) }
  }
  const replicate: Plain['replicate'] = ({ x, y }, draw) => {
    const redrawn = (rows: Matrix, resampling: number): Matrix =>
      rows.map((_, row) => rows[Math.floor(script.uniform(draw, resampling, row) * rows.length)])
    const head = base({ x: redrawn(x, 0), y: redrawn(y, 0) }, x)
    const fitted = y.map((row, point) => head.slice(point * row.length, (point + 1) * row.length))
    const standardized = fitted.map((row, point) => row.map((one, k) => (y[point][k] - one.mean) / one.deviation))
    const residuals = redrawn(standardized, 1)
    const centre = meanRow(residuals)
    return {
      x,
      y: fitted.map((row, i) => row.map((one, k) => one.mean + one.deviation * (residuals[i][k] - centre[k]))),
    }
  }
  const predict: Plain['predict'] = (context, x, draws, replicates) => {
    if (samples) return upTo(draws).map((draw) => decoded(context, x, latent(context).at(draw)))
    if (!bootstraps) return [base(context, x)]
    return upTo(draws).map((draw) => decoded(context, x, undefined, replicates?.[draw] ?? replicate(context, draw)))
  }
  return { predict, base, decode: decoded, latent, replicate }
}

/** The log-density of some rows of y together, from row `from` on. */
export const jointLogDensity = (head: Head, y: Matrix, from: number = 0): number => {
  const skipped = from * y[0].length
  const own = head.slice(skipped)
  const gaps = y.flat().map((value, place) => value - head[place].mean)
  const noise = own.map(({ deviation }) => deviation ** 2)
  return logEvidence({ kernel: (first, second) => dot(first.w, second.w), x: own, y: gaps.slice(skipped), noise })
}

/** For each row, its log-density under the mixture. */
export const rowLogDensities = (mixture: readonly Head[], y: Matrix): number[] =>
  y.map((row, point) => {
    const termsOf = (head: Head): number[] =>
      row.map((value, output) => {
        const { mean, deviation, w } = head[point * row.length + output]
        return normalLogDensity(value, mean, deviation ** 2 + dot(w, w))
      })
    return logMeanExp(mixture.map((head) => total(termsOf(head))))
  })

export const momentsOf = (
  mixture: readonly Head[],
  noisy: boolean = true,
): { mean: number[]; covariance: number[][] } => {
  const mean = mixture[0].map((_, place) => average(mixture.map((head) => head[place].mean)))
  const within = (head: Head, i: number, j: number): number =>
    dot(head[i].w, head[j].w) + (noisy && i === j ? head[i].deviation ** 2 : 0)
  const entry = (i: number, j: number): number =>
    average(mixture.map((head) => within(head, i, j) + (head[i].mean - mean[i]) * (head[j].mean - mean[j])))
  return { mean, covariance: mean.map((_, i) => mean.map((_, j) => entry(i, j))) }
}

export const divergenceOf = (plain: Plain, task: Split): number => {
  const [p, q] = [task.context, joined(task)].map(plain.latent)
  const terms = upTo(width).map(
    (i) =>
      Math.log(p.deviation[i] / q.deviation[i]) +
      (q.deviation[i] ** 2 + (q.mean[i] - p.mean[i]) ** 2) / (2 * p.deviation[i] ** 2) -
      0.5,
  )
  return total(terms)
}

/** The papers' losses with 4 draws, negated. The bootstrap's contexts come from `frozen`, as no gradient passes through them. */
export const objectiveOf = (kind: Kind, plain: Plain, task: Split, targetsOnly = false, frozen = plain): number => {
  const [{ x, y }, { context }] = [joined(task), task]
  const from = targetsOnly ? context.x.length : 0
  const points = x.length - from
  if (kind === 'np' || kind === 'anp') {
    const [p, q] = [context, { x, y }].map(plain.latent)
    const logDensity = (z: Vector, { mean, deviation }: typeof p): number =>
      total(z.map((value, place) => normalLogDensity(value, mean[place], deviation[place] ** 2)))
    const weightOf = (z: Vector): number =>
      jointLogDensity(plain.decode(context, x, z), y, from) + logDensity(z, p) - logDensity(z, q)
    return logMeanExp(upTo(4).map(q.at).map(weightOf)) / points
  }
  const base = jointLogDensity(plain.base(context, x), y, from)
  if (kind === 'cnp' || kind === 'dknp') return base / points
  const replicates = upTo(4).map((draw) => frozen.replicate(context, draw))
  return (base + total(rowLogDensities(plain.predict(context, x, 4, replicates), y).slice(from))) / points
}
