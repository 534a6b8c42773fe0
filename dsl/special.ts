const eulerGamma = 0.5772156649015329
const inverseRootPi = 0.5641895835477563
const inverseRootTwoPi = 0.3989422804014327
const halfLogTwoPi = 0.9189385332046728

/** Below this, erfc is 1 − erf without cancellation; above it, the continued fraction converges quickly enough. */
const erfSeriesLimit = 0.5

/** erf x = 2x/√π · Σ (−x²)ᵏ / (k! (2k + 1)), for |x| ≤ ½. */
const erfSeries = (x: number): number => {
  let sum = 0
  for (let k = 14; k >= 1; k--) sum = ((-x * x) / k) * (1 / (2 * k + 1) + sum)
  return 2 * inverseRootPi * (x + x * sum)
}

/** exp(x²) erfc x = 1/√π / (x + ½/(x + 1/(x + ³⁄₂/(x + …)))). Cut at depth n, it errs by about exp(−2x√(2n)). */
const scaledErfc = (x: number): number => {
  let tail = 0
  for (let k = Math.ceil(16 + 240 / (x * x)); k >= 1; k--) tail = k / 2 / (x + tail)
  return inverseRootPi / (x + tail)
}

/** factor · exp(−rate x²), for a rate that is a power of two. Splitting x keeps the rounding of x² out of the result. */
const timesGaussian = (factor: number, rate: number, x: number): number => {
  if (x > 40) return 0
  const head = Math.fround(x)
  return (factor + factor * Math.expm1(rate * (head - x) * (head + x))) * Math.exp(-rate * head * head)
}

/** The complementary error function, 2/√π ∫ₓ^∞ exp(−t²) dt, with a small relative error in the tail too. */
export const erfc = (x: number): number => {
  if (Math.abs(x) < erfSeriesLimit) return 1 - erfSeries(x)
  return x < 0 ? 2 - erfc(-x) : timesGaussian(scaledErfc(x), 1, x)
}

/** Φ(x) = ½ erfc(−x/√2), the probability that a standard normal variable is below x. */
export const normalCdf = (x: number): number => {
  const scaled = x * Math.SQRT1_2
  if (Math.abs(scaled) < erfSeriesLimit) return (1 + erfSeries(scaled)) / 2
  return x > 0 ? 1 - normalCdf(-x) : timesGaussian(scaledErfc(-scaled) / 2, 0.5, -x)
}

/** Newton's method. Convergence is quadratic, so a relative step of 10⁻⁹ leaves an error below the rounding. */
const newton = (start: number, stepAt: (x: number) => number): number => {
  const step = stepAt(start)
  return Math.abs(step) > 1e-9 * Math.abs(start) ? newton(start - step, stepAt) : start - step
}

/** The x with Φ(x) = probability: −∞ at 0, ∞ at 1, and NaN outside. */
export const normalQuantile = (probability: number): number => {
  if (probability > 0.75) return -normalQuantile(1 - probability)
  if (probability === 0) return -Infinity
  if (probability >= 0.25) {
    const excess = (x: number): number => erfSeries(x * Math.SQRT1_2) / 2 - (probability - 0.5)
    return newton(0, (x) => (excess(x) * Math.exp((x * x) / 2)) / inverseRootTwoPi)
  }
  // log Φ is concave and the start lies left of the root, so the steps approach it from one side.
  const target = Math.log(probability)
  return newton(-Math.sqrt(-2 * target), (x) => {
    const scaledCdf = scaledErfc(-x * Math.SQRT1_2) / 2
    return ((Math.log(scaledCdf) - target - (x * x) / 2) * scaledCdf) / inverseRootTwoPi
  })
}

/** B₂, B₄, …, B₁₆: enough for the asymptotic series to reach full precision from `asymptoticStart` on. */
export const bernoulli = [1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510]
const asymptoticStart = 10

/** Σ B₂ₖ / (divisor(2k) x²ᵏ⁻²). */
const bernoulliSeries = (x: number, divisor: (order: number) => number): number =>
  bernoulli.reduceRight((sum, number, index) => sum / (x * x) + number / divisor(2 * index + 2), 0)

/** log Γ(x) − ((x − ½) log x − x + ½ log 2π). */
const stirlingRemainder = (x: number): number => bernoulliSeries(x, (order) => order * (order - 1)) / x

/** log Γ(x) for x > 0, Infinity at 0 and NaN below. The error is a few roundings of max(1, |value|). */
export const logGamma = (x: number): number => {
  if (!(x >= 0)) return NaN
  if (x >= asymptoticStart) return (x - 0.5) * (Math.log(x) - 1) + (halfLogTwoPi - 0.5 + stirlingRemainder(x))
  // With x = m + t and m whole, every term of log Γ(m + t) − log Γ(m) is of order t, so nothing large cancels.
  const whole = Math.round(x)
  const offset = x - whole
  const far = asymptoticStart + offset
  let change = (far - 0.5) * Math.log1p(offset / asymptoticStart) - offset
  change += stirlingRemainder(far) - stirlingRemainder(asymptoticStart)
  for (let k = asymptoticStart - 1; k >= Math.max(whole, 1); k--) {
    change += offset * Math.log1p(1 / k) - Math.log1p(offset / k)
  }
  if (whole === 0) return change - Math.log(x)
  let factorial = 1
  for (let k = 2; k < whole; k++) factorial *= k
  return Math.log(factorial) + (change + offset * Math.log(whole))
}

/** log x − ψ(x). */
const digammaRemainder = (x: number): number => (0.5 + bernoulliSeries(x, (order) => order) / x) / x

/** ψ(x), the derivative of log Γ, for x > 0 and NaN otherwise. The error is a few roundings of max(1, |value|). */
export const digamma = (x: number): number => {
  if (!(x > 0)) return NaN
  if (x >= asymptoticStart) return Math.log(x) - digammaRemainder(x)
  // ψ(x) − ψ(1) = ψ(x + n) − ψ(1 + n) + Σ (x − 1) / ((k + 1)(k + x)) over 0 ≤ k < n: all terms have one sign.
  const shift = asymptoticStart
  let sum = Math.log1p((x - 1) / (shift + 1)) + (digammaRemainder(1 + shift) - digammaRemainder(x + shift))
  for (let k = shift - 1; k >= 0; k--) sum += (x - 1) / ((k + 1) * (k + x))
  return sum - eulerGamma
}
