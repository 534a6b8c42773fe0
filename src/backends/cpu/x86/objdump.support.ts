import { execFileSync, spawnSync } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

/** Another processor's objdump, or LLVM's, cannot read raw x86-64. With CI set, a suite fails where it would skip. */
export const skipsObjdump =
  process.env.CI !== 'true' && !spawnSync('objdump', ['--help'], { encoding: 'utf8' }).stdout?.includes('i386:x86-64')

/** The instructions of some machine code, in Intel's syntax, as binutils reads them. */
export const disassemble = (code: Uint8Array): { offset: number; text: string }[] => {
  const folder = mkdtempSync(join(tmpdir(), 'stochos-'))
  try {
    const file = join(folder, 'code')
    writeFileSync(file, code)
    const options = ['-D', '-b', 'binary', '-m', 'i386:x86-64', '-M', 'intel', '--no-show-raw-insn', file]
    const listing = execFileSync('objdump', options, { encoding: 'utf8', maxBuffer: 2 ** 28 })
    return [...listing.matchAll(/^ *([0-9a-f]+):\t(.*)$/gm)].map(([, offset, text]) => ({
      offset: parseInt(offset, 16),
      text: text.trim().replace(/\s+/g, ' '),
    }))
  } finally {
    rmSync(folder, { recursive: true })
  }
}
