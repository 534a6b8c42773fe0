/** Every node that the roots reach, children first and in their order. Iterative, because graphs can be deeper than the stack. */
export const postOrder = <Node>(roots: readonly Node[], childrenOf: (node: Node) => readonly Node[]): Node[] => {
  const done = new Set<Node>()
  const pending = roots.toReversed()
  for (let current = pending.at(-1); current; current = pending.at(-1)) {
    const missing = done.has(current) ? [] : childrenOf(current).filter((child) => !done.has(child))
    for (const child of missing.reverse()) pending.push(child)
    if (missing.length > 0) continue
    done.add(current)
    pending.pop()
  }
  return [...done]
}
