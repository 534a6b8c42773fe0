import { readdirSync, readFileSync } from 'node:fs'

export const pages = [
  'README.md',
  ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
]

/** The TypeScript blocks of the manual. Each is a whole program. */
export const blocks = pages.flatMap((page) =>
  [...readFileSync(page, 'utf8').matchAll(/^```ts\n(.*?)^```/gms)].map(([, code], place) => ({
    page,
    title: `${page}, block ${place + 1}`,
    fileName: `${page.replace(/\W/g, '-')}-${place + 1}.ts`,
    code,
  })),
)
