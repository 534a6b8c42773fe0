/** Every node that the roots reach, children first and in their order. Iterative, because graphs can be deeper than the stack. */
export const postOrder = <Node>(roots: readonly Node[], childrenOf: (node: Node) => readonly Node[]): Node[] => {
  const done = new Set<Node>()
  const none: readonly Node[] = []
  const pending = roots.toReversed()
  for (let current = pending.at(-1); current; current = pending.at(-1)) {
    const children = done.has(current) ? none : childrenOf(current)
    const before = pending.length
    for (let place = children.length - 1; place >= 0; place--)
      if (!done.has(children[place])) pending.push(children[place])
    if (pending.length > before) continue
    done.add(current)
    pending.pop()
  }
  return [...done]
}
