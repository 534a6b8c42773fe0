/** Prints the time that some work takes, on the clock and on all threads. */
export const timed = async <Result>(name: string, work: () => Promise<Result>): Promise<Result> => {
  const [started, before] = [performance.now(), process.cpuUsage()]
  const result = await work()
  const { user, system } = process.cpuUsage(before)
  const [wall, cpu] = [(performance.now() - started) / 1e3, (user + system) / 1e6]
  console.log(`${name}: ${wall.toFixed(1)} s, ${cpu.toFixed(1)} s of CPU`)
  return result
}
