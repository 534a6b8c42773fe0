import typescript from 'typescript-eslint'

const outside = (folders, message) => ({ regex: `^(\\.\\./)+(${folders.join('|')})/`, message })
const byName = { regex: '^stochos(/|$)', message: 'The library cannot import itself by name: use a relative path.' }
const restrict = (files, patterns, ignores = []) => ({
  files,
  ignores,
  rules: { 'no-restricted-imports': ['error', { patterns }] },
})
const tests = ['**/*.test.ts', '**/*.test-d.ts', '**/*.support.ts']

// Imports run one way: examples and bench → properties → src → dsl.
const direction = 'Imports run one way: examples, bench → properties → src → dsl.'
const abovePure = outside(['src', 'properties', 'examples', 'bench'], direction)

export default typescript.config(
  { ignores: ['dist', 'output', '**/fixtures'] },
  ...typescript.configs.strict,
  {
    rules: {
      eqeqeq: 'error',
      '@typescript-eslint/consistent-type-imports': ['error', { disallowTypeAnnotations: false }],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  { files: ['**/*.ts'], ignores: tests, rules: { '@typescript-eslint/explicit-module-boundary-types': 'error' } },
  restrict(['dsl/**'], [abovePure, byName]),
  restrict(['dsl/**'], [abovePure, byName, { regex: '^node:', message: 'The language does no I/O.' }], tests),
  restrict(['src/**'], [outside(['properties', 'examples', 'bench'], direction), byName]),
  restrict(
    ['properties/**'],
    [outside(['examples', 'bench'], direction), outside(['src', 'dsl'], "Import the public surface, as 'stochos'.")],
  ),
  restrict(
    ['examples/**', 'bench/**'],
    [outside(['src', 'dsl', 'properties'], "Import the public surface, as 'stochos'.")],
  ),
)
