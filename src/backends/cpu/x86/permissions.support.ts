import { readFileSync } from 'node:fs'

/** The permissions of the page at an address, such as 'r-xp', if it is mapped. */
export const permissionsAt = (address: number): string | undefined =>
  [...readFileSync('/proc/self/maps', 'utf8').matchAll(/^(\w+)-(\w+) (\S+)/gm)].find(
    ([, start, end]) => parseInt(start, 16) <= address && address < parseInt(end, 16),
  )?.[3]
