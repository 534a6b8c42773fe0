import type { Backend } from '../../src/index.js'

/** A backend as a device: it keeps the data, and takes several runs before it gives their outputs. */
export const queueing = (inner: Backend): { backend: Backend; queueLengths: number[] } => {
  const queueLengths: number[] = []
  const compile: Backend['compile'] = async (program) => {
    const executable = await inner.compile(program)
    // Everything happens in the order in which it was asked for, and a write has the numbers of that moment.
    let last: Promise<unknown> = Promise.resolve()
    const inTurn = <Result>(work: () => Result | Promise<Result>): Promise<Result> => (last = last.then(work))
    const run = () => inTurn(() => executable.run())
    const sent: ReturnType<typeof run>[] = []
    const receive = () => (queueLengths.push(sent.length), Promise.all(sent.splice(0)))
    return {
      ...executable,
      write: (name, data) => {
        const copy = data.slice()
        void inTurn(() => executable.write(name, copy))
      },
      run,
      read: (name) => inTurn(() => executable.read(name)),
      queue: { capacity: 8, send: () => void sent.push(run()), receive },
    }
  }
  return { backend: { role: 'backend', name: 'queueing', compile, roomForData: async () => Infinity }, queueLengths }
}
