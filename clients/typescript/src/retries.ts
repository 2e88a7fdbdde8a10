import { setTimeout as sleep } from "node:timers/promises";
import type { Limits } from "./channel.js";
import { QuernError } from "./errors.js";

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;

/**
 * After what a call may be repeated. A refused call did nothing, so it always may. One that met an
 * outage may have run, so it must be harmless to run twice.
 */
export type RepeatAfter = "refusal" | "refusal or outage";

export interface Patience extends Limits {
  /** For how long after the first failure new attempts may start. */
  readonly retryMs: number;
}

/** Paces the attempts that follow one failure. */
export class Retries {
  readonly #repeatAfter: RepeatAfter;
  readonly #signal: AbortSignal;
  readonly #end: number;
  #backoffMs = FIRST_PAUSE_MS;

  constructor(repeatAfter: RepeatAfter, { signal, deadline, retryMs }: Patience) {
    this.#repeatAfter = repeatAfter;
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
    if (code !== "UNAVAILABLE" || this.#repeatAfter === "refusal") return Infinity;
    const delayMs = this.#backoffMs;
    this.#backoffMs = Math.min(2 * delayMs, LONGEST_PAUSE_MS);
    return delayMs;
  }
}
