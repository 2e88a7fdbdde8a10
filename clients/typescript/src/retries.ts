// Decides whether a failed attempt is retried, and when.

import { setTimeout as sleep } from "node:timers/promises";
import type { Limits } from "./channel.js";
import { QuernError } from "./errors.js";

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;

export interface RetryLimits extends Limits {
  /** For how long after the first failure new attempts may start. */
  readonly retryMs: number;
  /** Whether the request names uploads, which a daemon that restarts would not have. */
  readonly needsSameDaemon?: boolean;
}

/**
 * Paces the attempts that follow one failure. An error with a retry delay is always retried, since
 * the daemon did nothing. UNAVAILABLE leaves that open, so it is retried only if `retriesOutages`.
 */
export class Retries {
  readonly #retriesOutages: boolean;
  readonly #signal: AbortSignal;
  readonly #end: number;
  #backoffMs = FIRST_PAUSE_MS;

  constructor(retriesOutages: boolean, { signal, deadline, retryMs }: RetryLimits) {
    this.#retriesOutages = retriesOutages;
    this.#signal = signal;
    this.#end = Math.min(deadline, Date.now() + retryMs);
  }

  /** Waits until the next attempt is due, or throws the error if there is to be none. */
  async pauseOrThrow(error: unknown): Promise<void> {
    const delayMs = error instanceof QuernError ? this.#delayAfter(error) : Infinity;
    // Callers that failed together should not all come back together.
    const pauseMs = delayMs * (1 + Math.random() / 4);
    if (Date.now() + pauseMs >= this.#end) throw error;
    await sleep(pauseMs, undefined, { signal: this.#signal }).catch(() => {
      throw this.#signal.reason;
    });
  }

  #delayAfter({ code, retryDelayMs }: QuernError): number {
    if (retryDelayMs !== undefined) return retryDelayMs;
    if (code !== "UNAVAILABLE" || !this.#retriesOutages) return Infinity;
    const delayMs = this.#backoffMs;
    this.#backoffMs = Math.min(2 * delayMs, LONGEST_PAUSE_MS);
    return delayMs;
  }
}
