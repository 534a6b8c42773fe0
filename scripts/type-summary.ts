import ts from 'typescript'

export interface Project {
  readonly checker: ts.TypeChecker
  readonly publicNames: ReadonlySet<string>
}

/** The private aliases that are being spelt out, so that one that names itself ends. */
type Scope = Project & { readonly opened: readonly ts.Symbol[] }

/** Types whose arguments say what they hold. The arguments of the rest track widths and traits, and users never write them. */
const containers = ['Verb', 'Promise', 'Array', 'ReadonlyArray', 'ArrayLike', 'Record', 'Monoid', 'TaskEither']
/** Types that only narrow or check their first argument. */
const transparent = ['NoInfer', 'Readonly', 'Extract', 'Pick', 'Chain']
const silent = ['unknown', 'never', 'undefined']
const longestAlias = 60

const flags =
  ts.NodeBuilderFlags.NoTruncation |
  ts.NodeBuilderFlags.UseAliasDefinedOutsideCurrentScope |
  ts.NodeBuilderFlags.UseSingleQuotesForStringLiteralType |
  ts.NodeBuilderFlags.IgnoreErrors

export const original = (checker: ts.TypeChecker, symbol: ts.Symbol): ts.Symbol =>
  symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol

/** What is left of a type outside its brackets, which is what binds loosely. */
const outermost = (text: string): string => {
  const stripped = text.replace(/\([^()]*\)|\w<[^<>]*>/g, '')
  return stripped === text ? text : outermost(stripped)
}

const joined = (scope: Scope, nodes: readonly ts.TypeNode[], sign: '|' | '&'): string => {
  const parts = [...new Set(nodes.map((node) => summary(scope, node)))].filter((part) => !silent.includes(part))
  const loose = (part: string): boolean => (sign === '&' ? /=>| \| / : /=>/).test(outermost(part))
  return parts.map((part) => (parts.length > 1 && loose(part) ? `(${part})` : part)).join(` ${sign} `) || 'unknown'
}

/** What a name that users cannot look up stands for: a type parameter's bound, or a private alias's definition. */
const meaningOf = (scope: Scope, name: ts.Identifier & { readonly symbol?: ts.Symbol }): string | undefined => {
  // A name that the checker made has no place in a file, and carries its symbol instead.
  const found = name.symbol ?? scope.checker.getSymbolAtLocation(name)
  const symbol = found && original(scope.checker, found)
  const [declaration] = symbol?.declarations ?? []
  if (!symbol || !declaration || scope.opened.includes(symbol)) return undefined
  const inner = { ...scope, opened: [...scope.opened, symbol] }
  if (ts.isTypeParameterDeclaration(declaration))
    return declaration.constraint && summary(inner, declaration.constraint)
  const isPrivate = !scope.publicNames.has(name.text) && !declaration.getSourceFile().isDeclarationFile
  const meaning = isPrivate && ts.isTypeAliasDeclaration(declaration) ? summary(inner, declaration.type) : undefined
  return meaning && meaning.length <= longestAlias ? meaning : undefined
}

const named = (scope: Scope, entity: ts.EntityName, given: readonly ts.TypeNode[] = []): string => {
  const name = ts.isIdentifier(entity) ? entity : entity.right
  if (transparent.includes(name.text)) return summary(scope, given[0])
  if (name.text === 'NotStarted') return `Verb<${summary(scope, given[1])}>`
  if (name.text === 'ConditioningCheck') return 'unknown'
  if (name.text === 'FittedPart') return 'Fitted'
  // An alias such as IfClassifier<Traits, Yes, No> is one of its last two arguments.
  if (/^If[A-Z]/.test(name.text)) return joined(scope, given.slice(-2), '|')
  if (containers.includes(name.text)) return `${name.text}<${given.map((node) => summary(scope, node)).join(', ')}>`
  return meaningOf(scope, name) ?? name.text
}

const printer = ts.createPrinter({ removeComments: true })
const blank = ts.createSourceFile('blank.ts', '', ts.ScriptTarget.Latest)

/** The printer reads a written node's literals from its file. A node that the checker made has none. */
const printed = (node: ts.Node): string =>
  printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile() ?? blank).replace(/\s+/g, ' ')

const nameOf = ({ name }: { readonly name?: ts.Node }): string => (name && ts.isIdentifier(name) ? name.text : '…')

const ofType = (scope: Scope, type: ts.Type): string => {
  // The checker would print these as the keyof that they came from. Keys that are no strings are never meant.
  if (type.isUnion() && type.types.every((part) => part.isStringLiteral()))
    return type.types.map((part) => `'${(part as ts.StringLiteralType).value}'`).join(' | ')
  if (type.isUnion() && type.types.some((part) => part.flags & ts.TypeFlags.ESSymbol)) return 'string'
  const node = scope.checker.typeToTypeNode(type, undefined, flags)
  return node ? summary(scope, node) : 'unknown'
}

const summary = (scope: Scope, node: ts.TypeNode): string => {
  const of = (inner: ts.TypeNode): string => summary(scope, inner)
  const isResult = ts.isTypeReferenceNode(node) && printed(node.typeName) === 'ReturnType'
  if (ts.isTypeReferenceNode(node) && !isResult) return named(scope, node.typeName, node.typeArguments)
  if (ts.isImportTypeNode(node) && node.qualifier) return named(scope, node.qualifier, node.typeArguments)
  if (ts.isUnionTypeNode(node)) return joined(scope, node.types, '|')
  if (ts.isIntersectionTypeNode(node)) return joined(scope, node.types, '&')
  if (ts.isConditionalTypeNode(node)) return joined(scope, [node.trueType, node.falseType], '|')
  if (ts.isParenthesizedTypeNode(node) || ts.isNamedTupleMember(node)) return of(node.type)
  if (ts.isTypeOperatorNode(node) && node.operator === ts.SyntaxKind.ReadonlyKeyword) return of(node.type)
  if (ts.isRestTypeNode(node)) return `...${of(node.type)}`
  if (ts.isTupleTypeNode(node)) return `[${node.elements.map(of).join(', ')}]`
  if (ts.isArrayTypeNode(node)) {
    const item = of(node.elementType)
    return / [|&] |=>/.test(outermost(item)) ? `(${item})[]` : `${item}[]`
  }
  if (ts.isFunctionTypeNode(node)) return `(${node.parameters.map(nameOf).join(', ')}) => ${of(node.type)}`
  if (ts.isTypeLiteralNode(node))
    return `{ ${node.members.map((member) => `${nameOf(member)}${member.questionToken ? '?' : ''}`).join(', ')} }`
  if (ts.isMappedTypeNode(node)) return 'object'
  if (ts.isTypePredicateNode(node)) return node.type ? `${printed(node.parameterName)} is ${of(node.type)}` : 'void'
  // These are sentences for the type checker to show when a call is wrong.
  if (ts.isTemplateLiteralTypeNode(node)) return 'never'
  const computed =
    isResult || ts.isIndexedAccessTypeNode(node) || ts.isTypeOperatorNode(node) || ts.isTypeQueryNode(node)
  if (!computed || !node.getSourceFile()) return printed(node)
  const type = scope.checker.getTypeFromTypeNode(node)
  return ofType(scope, scope.checker.getBaseConstraintOfType(type) ?? type)
}

/** A type in short, without the machinery of inference. As it was written, if it was, since that keeps the names of aliases. */
export const summarize = (project: Project, type: ts.Type, written?: ts.TypeNode): string => {
  const scope = { ...project, opened: [] }
  return written ? summary(scope, written) : ofType(scope, type)
}
