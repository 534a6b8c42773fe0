/** Helpers are judged over at least this long, and this many jobs. */
const trialMs = 10
const trialJobs = 20
/** With a core each, the leader and a helper both work on nearly every job. On one core, whichever is running does it all. */
const leastHelpedShare = 0.2
const longestPauseMs = 320

/**
 * Says when a leader should work alone. Where there are more busy threads than cores, a helper mostly spins on time that
 * its leader needs. Each trial in a row that fails doubles the pause before the next.
 */
export class Backoff {
  private jobs = 0
  private helped = 0
  /** Helpers that are still starting are not judged. */
  private hasBeenHelped = false
  private trialStart = 0
  private pauseMs = trialMs

  /** Notes whether both the leader and a helper worked on a job. */
  record(isHelped: boolean): void {
    this.hasBeenHelped ||= isHelped
    if (this.hasBeenHelped) this.jobs++
    if (isHelped) this.helped++
  }

  isPaused(now: number): boolean {
    if (this.jobs >= trialJobs && now > this.trialStart + trialMs) {
      const hasFailed = this.helped < leastHelpedShare * this.jobs
      this.trialStart = hasFailed ? now + this.pauseMs : now
      this.pauseMs = hasFailed ? Math.min(longestPauseMs, 2 * this.pauseMs) : trialMs
      this.jobs = this.helped = 0
    }
    return now < this.trialStart
  }
}
