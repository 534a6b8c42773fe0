// Brute-force integration in plain JavaScript. It shares no code with the library.

export const normalDensity = (z: number): number => Math.exp(-0.5 * z * z) / Math.sqrt(2 * Math.PI)

/** Φ(z) = ½ + ϕ(z)·Σ z²ᵏ⁺¹/(2k + 1)!!, to 1e-15 absolute. */
export const normalBelow = (z: number): number => {
  if (Math.abs(z) > 8.5) return Number(z > 0)
  let sum = 0
  for (let k = 1, term = z; sum + term !== sum; k++, term *= (z * z) / (2 * k - 1)) sum += term
  return 0.5 + normalDensity(z) * sum
}

/** The midpoint rule. Where the integrand is smooth and dies out at both ends, it converges faster than any power. */
export const integral = (integrand: (at: number) => number, from: number, to: number, cells: number): number => {
  const width = (to - from) / cells
  let sum = 0
  for (let cell = 0; cell < cells; cell++) sum += integrand(from + (cell + 0.5) * width)
  return sum * width
}

/** E g(f), for f ~ N(mean, variance), over ±12 deviations. */
export const expected = (g: (f: number) => number, mean: number, variance: number, cells: number = 600): number =>
  integral((z) => normalDensity(z) * g(mean + Math.sqrt(variance) * z), -12, 12, cells)

export const logFactorial = (count: number): number => {
  let sum = 0
  for (let factor = 2; factor <= count; factor++) sum += Math.log(factor)
  return sum
}

/** log p(count | f), for the rate eᶠ. */
export const poissonLogMass = (count: number): ((f: number) => number) => {
  const constant = logFactorial(count)
  return (f) => count * f - Math.exp(f) - constant
}

/** Student's t with 4 degrees of freedom, whose density and distribution function are algebraic. */
export const studentDensity = (t: number): number => 0.375 * (1 + (t * t) / 4) ** -2.5

export const studentBelow = (t: number): number => {
  const sine = t / Math.sqrt(4 + t * t)
  return 0.5 + 0.75 * sine - 0.25 * sine ** 3
}

/** ∫ (F(t) − [y ≤ t])² dt, within `reach` of y. With t = y ± u², the cells are finest at the step. */
export const crpsOf = (below: (at: number) => number, y: number, reach: number, cells: number = 400): number =>
  integral((u) => 2 * u * (below(y - u * u) ** 2 + (1 - below(y + u * u)) ** 2), 0, Math.sqrt(reach), cells)

/** The same for counts, from the probabilities of 0, 1, 2 and so on. */
export const countCrps = (masses: readonly number[], y: number): number => {
  let below = 0
  return masses.reduce((sum, mass, count) => sum + ((below += mass) - Number(y <= count)) ** 2, 0)
}

export const countQuantile = (masses: readonly number[], probability: number): number => {
  let below = 0
  return masses.findIndex((mass) => (below += mass) >= probability)
}
