// Makes the RPCs behind one call of the client, with their retries.

import {
  create,
  type DescMessage,
  type DescMethod,
  type Message,
  type MessageInitShape,
  type MessageShape,
} from "@bufbuild/protobuf";
import type { Channel, Method, Source } from "./channel.js";
import { QuernError } from "./errors.js";
import type { Handles } from "./handle.js";
import { isIdempotent } from "./idempotency.js";
import { Retries, type RetryLimits } from "./retries.js";
import type { Settings } from "./settings.js";

export interface CallOptions {
  /** Cancels the call, which then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
  /** Fails the call with DEADLINE_EXCEEDED after so long, counting its transfers and retries. */
  timeoutMs?: number | undefined;
}

/** What all the calls of one client share. */
export interface CallContext {
  readonly settings: Settings;
  readonly channel: Channel;
  readonly handles: Handles;
}

/** The RPCs behind one call of the client, which share its signal and deadline. */
export class Call {
  readonly connection: CallContext;
  readonly limits: RetryLimits;

  constructor(connection: CallContext, limits: RetryLimits) {
    this.connection = connection;
    this.limits = limits;
  }

  with(changes: Partial<RetryLimits>): Call {
    return new Call(this.connection, { ...this.limits, ...changes });
  }

  /** One attempt. */
  exchange<I extends DescMessage, O extends DescMessage>(
    method: Method<I, O>,
    requests: Source<MessageShape<I>>,
  ): AsyncGenerator<MessageShape<O>, void> {
    return this.connection.channel.exchange(method, requests, this.limits);
  }

  /** Makes attempts to send a request, until one succeeds or it is unsafe or too late for another. */
  async retry<T>(method: DescMethod, request: Message, attempt: () => Promise<T>): Promise<T> {
    let retries: Retries | undefined;
    while (true) {
      try {
        return await attempt();
      } catch (error) {
        retries ??= this.retriesFor(method, request);
        await retries.pauseOrThrow(error);
      }
    }
  }

  retriesFor(method: DescMethod, request: Message): Retries {
    const retriesOutages = !this.limits.needsSameDaemon && isIdempotent(method.input, request);
    return new Retries(retriesOutages, this.limits);
  }

  unary<I extends DescMessage, O extends DescMessage>(
    method: Method<I, O>,
    request: MessageInitShape<I>,
  ): Promise<MessageShape<O>> {
    const message = create<I>(method.input, request);
    return this.retry(method, message, () => onlyResponse(this.exchange<I, O>(method, [message])));
  }

  /** A stream of responses. It is repeated only until the first, so that none comes twice. */
  async *stream<I extends DescMessage, O extends DescMessage>(
    method: Method<I, O>,
    request: MessageShape<I>,
  ): AsyncGenerator<MessageShape<O>, void> {
    const { first, rest } = await this.retry(method, request, async () => {
      const responses = this.exchange<I, O>(method, [request]);
      return { first: await responses.next(), rest: responses };
    });
    try {
      if (!first.done) yield first.value;
      yield* rest;
    } finally {
      await rest.return();
    }
  }
}

export async function onlyResponse<T>(responses: AsyncIterable<T>): Promise<T> {
  const [response] = await Array.fromAsync(responses);
  if (response === undefined) throw missingResponse();
  return response;
}

export function missingResponse(): QuernError {
  return new QuernError("INTERNAL", "the daemon ended the call without its response");
}
