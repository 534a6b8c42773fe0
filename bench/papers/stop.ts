/** Ends the program with a message, and no stack trace. */
export const stop = (message: string): never => {
  console.error(message)
  process.exit(1)
}

/** The value of some work on the user's input, or else a stop that says what is wrong with it. */
export const orStop = <Value>(work: () => Value, explain: (cause: string) => string): Value => {
  try {
    return work()
  } catch (thrown) {
    return stop(explain((thrown as Error).message))
  }
}
