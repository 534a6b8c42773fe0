// Long work on the host, as a generator that yields wherever its caller may give the event loop a turn.

export type Pausable<A> = Generator<void, A, void>

/** The result of the work on each item, in order. */
export function* mapPausing<A, B>(items: readonly A[], work: (item: A) => Pausable<B>): Pausable<B[]> {
  const results: B[] = []
  for (const item of items) results.push(yield* work(item))
  return results
}
