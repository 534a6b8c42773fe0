import { type Environment, type Request, Session } from './session.js'

type Job = (session: Session<string> | Promise<never>) => Promise<void>

/**
 * Runs jobs on one program, one after another. Jobs that wait together share one session, where sessions of their own
 * would each compile a copy. A job that raises the jitter ends the session, so that no result depends on an earlier job.
 */
export const sessionQueue = (
  environment: Environment,
  request: Request<string>,
): (<Result>(use: (session: Session<string>) => Promise<Result>) => Promise<Result>) => {
  const withSession = Session.opener(environment, request)
  const waiting: Job[] = []
  let serving = false

  const serve = async (session: Session<string>): Promise<void> => {
    const initial = JSON.stringify(session.jitter)
    while (waiting.length > 0 && JSON.stringify(session.jitter) === initial) await waiting.shift()?.(session)
  }
  const drain = async (): Promise<void> => {
    serving = true
    while (waiting.length > 0) {
      await withSession(serve).catch((error: unknown) =>
        Promise.all(waiting.splice(0).map((job) => job(Promise.reject(error)))),
      )
    }
    serving = false
  }
  return (use) =>
    new Promise((resolve, reject) => {
      waiting.push((session) => Promise.resolve(session).then(use).then(resolve, reject))
      if (!serving) void drain()
    })
}
