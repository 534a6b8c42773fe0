export const isNode = (): boolean => typeof process !== 'undefined' && Boolean(process.versions?.node)

/**
 * Importing one of Node's modules would also load all that it otherwise loads on demand, so that is only for a Node
 * before 20.16. A specifier that is not a literal hides the module from a bundler for the browser.
 */
export const importFromNode = async <Module>(name: string): Promise<Module> =>
  (process.getBuiltinModule?.(name) as Module | undefined) ??
  import(/* @vite-ignore */ /* webpackIgnore: true */ `node:${name}`.trim())
