import ts from 'typescript'

const { ThisKeyword, SuperKeyword, MetaProperty } = ts.SyntaxKind

const isBoundOutside = (node) =>
  [ThisKeyword, SuperKeyword, MetaProperty].includes(node.kind) || (ts.isIdentifier(node) && node.text === 'arguments')

/**
 * esbuild's output, with a `function` for each arrow that means the same as one. V8 only skims a function until it is
 * called, but parses an arrow in full if it has no braces or lies in another function, which was a quarter of an import.
 * esbuild's own lowering loses the `this` of a class's fields.
 */
export const withoutArrows = (text) => {
  const edits = []
  /** Whether the node holds anything that a `function` around it would bind anew. */
  const visit = (node) => {
    let binds = isBoundOutside(node)
    ts.forEachChild(node, (child) => void (binds = visit(child) || binds))
    if (binds || !ts.isArrowFunction(node)) return binds
    const [open, close] = ts.isBlock(node.body) ? ['', ''] : ['{ return (', ') }']
    const arrow = node.equalsGreaterThanToken.end
    // esbuild puts even one parameter in brackets.
    edits.push([node.parameters.pos - 1, 0, 'function '], [arrow - 2, 2, open], [node.end, 0, close])
    return false
  }
  visit(ts.createSourceFile('bundle.js', text, ts.ScriptTarget.Latest))
  let end = 0
  const parts = edits
    .sort(([first], [second]) => first - second)
    .map(([start, removed, added]) => text.slice(end, (end = start + removed) - removed) + added)
  return parts.join('') + text.slice(end)
}
