// Likelihood sessions, which carry out BEAGLE-style commands on one stream.

import { PassThrough } from "node:stream";
import { create } from "@bufbuild/protobuf";
import { type Call, missingResponse } from "./call.js";
import { QuernError } from "./errors.js";
import {
  LikelihoodSessionService,
  type RunSessionRequest,
  RunSessionRequestSchema,
  type RunSessionResponse,
  RunSessionResponseSchema,
  type SessionCommand,
  type SessionSetup,
} from "./gen/quern/v1/likelihood_session_pb.js";
import { Request } from "./request.js";
import { readResponse } from "./response.js";
import type { Input, Output } from "./shapes.js";

export type SessionResult = Omit<Output<RunSessionResponse>, "error">;

/** Partial likelihoods that stay on a device, for a program that walks trees itself. */
export class LikelihoodSession implements AsyncDisposable {
  readonly #call: Call;
  readonly #requests = new PassThrough({ objectMode: true });
  readonly #responses: AsyncGenerator<RunSessionResponse, void>;
  #failure: unknown;

  private constructor(call: Call) {
    this.#call = call;
    this.#responses = call.exchange(LikelihoodSessionService.method.runSession, this.#requests);
  }

  static open(call: Call, setup: Input<SessionSetup>): Promise<LikelihoodSession> {
    // A session's memory is freed with its stream, so a failed attempt leaves nothing.
    const method = LikelihoodSessionService.method.runSession;
    return call.retry(method, create(RunSessionRequestSchema), async () => {
      const session = new LikelihoodSession(call);
      await session.#send({ setup });
      return session;
    });
  }

  /**
   * Carries out commands in order, in one round trip. Calls may overlap, and keep their order too.
   * If a command is refused, this rejects: those before it took effect, and the session goes on.
   */
  run(commands: readonly Input<SessionCommand>[]): Promise<SessionResult> {
    return this.#send({ commands });
  }

  /** Frees the session's memory, once the commands that were sent have been answered. */
  async close(): Promise<void> {
    this.#requests.end();
    // A stream that has failed has freed it already.
    await this.#responses.next().catch(() => {});
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #send(input: Input<RunSessionRequest>): Promise<SessionResult> {
    if (this.#requests.writableEnded) throw new QuernError("CANCELLED", "the session is closed");
    const { message } = new Request(this.#call, RunSessionRequestSchema, input);
    if (this.#failure === undefined) this.#requests.write(message);
    const response = await this.#receive();
    const { error, ...result } = await readResponse(this.#call, RunSessionResponseSchema, response);
    if (error) throw error;
    return result;
  }

  // A generator answers calls of `next` in order, but throws only to the first that it fails.
  async #receive(): Promise<RunSessionResponse> {
    try {
      const next = await this.#responses.next();
      if (!next.done) return next.value;
    } catch (error) {
      this.#failure = error;
    }
    throw this.#failure ?? missingResponse();
  }
}
