import { resolve } from 'node:path'
import ts from 'typescript'
import { expect, it } from 'vitest'

const preamble = [
  "import { compile, condition, fit, Kernel, Likelihood, model, Models, Objective, observe } from 'stochos'",
  "import { parameters, predict, Process, run, save } from 'stochos'",
  'const data = { x: [0, 1], y: [0, 1] }',
  'const gp = model(Process.gp(Kernel.rbf()), Likelihood.gaussian())',
  'const fitted = await run(fit(gp, data))',
]

const cases = [
  ['predict(fit(gp, data), [0])', 'await run(…)'],
  ['predict(await fit(gp, data), [0])', 'await run(…)'],
  ['fit(condition(gp, data), data)', 'await run(…)'],
  ['parameters(fit(gp, data))', 'await run(…)'],
  ['save(fit(gp, data))', 'await run(…)'],
  ['fit(gp, data).history', 'await run(…)'],
  ['const { mean } = await predict(fitted, [0], { covariance: true, quantiles: [0.5] })', 'await run(…)'],
  ['compile({ outputs: () => ({}) }).shapes', 'await run(…)'],
  ['fit(model(Process.gp(Kernel.rbf()), Likelihood.poisson()), data, { objective: Objective.exact() })', 'Gaussian'],
  ['condition(Models.svgp({ inputs: 1 }), data)', 'use fit'],
  ['observe(await run(fit(Models.dvip({ inputs: 1 }), data)), data)', 'use fit'],
]

/** The type errors of a program, by line. */
const errorsOf = (lines: readonly string[]): string[] => {
  const file = resolve('tests/types/in-memory.ts')
  const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile)
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, resolve('.'))
  const host = ts.createCompilerHost(options)
  host.readFile = (name) => (resolve(name) === file ? lines.join('\n') : ts.sys.readFile(name))
  const program = ts.createProgram([file], options, host)
  const errors = lines.map(() => '')
  for (const { file: source, start = 0, messageText } of program.getSemanticDiagnostics(program.getSourceFile(file)))
    errors[source?.getLineAndCharacterOfPosition(start).line ?? 0] += ts.flattenDiagnosticMessageText(messageText, '\n')
  return errors
}

const errors = errorsOf([...preamble, ...cases.map(([code]) => code)])

it('what comes before the errors compiles', () => {
  expect(errors.slice(0, preamble.length).join('')).toBe('')
})

it.each(cases.map(([code, phrase], place) => [code, phrase, errors[preamble.length + place]]))(
  'the type error of %s says %s',
  (_code, phrase, error) => expect(error).toContain(phrase),
)
