import {
  create,
  type DescMessage,
  type MessageInitShape,
  type MessageShape,
} from "@bufbuild/protobuf";
import type { Method, Source } from "./channel.js";
import type { Connection } from "./connection.js";
import { QuernError } from "./errors.js";
import { type Patience, type RepeatAfter, Retries } from "./retries.js";

export interface CallOptions {
  /** Cancels the call, which then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
  /** Fails the call with DEADLINE_EXCEEDED after so long, counting its transfers and retries. */
  timeoutMs?: number | undefined;
}

/** The RPCs behind one call of the client, which share its signal and deadline. */
export class Call {
  readonly connection: Connection;
  readonly patience: Patience;

  constructor(connection: Connection, patience: Patience) {
    this.connection = connection;
    this.patience = patience;
  }

  with(changes: Partial<Patience>): Call {
    return new Call(this.connection, { ...this.patience, ...changes });
  }

  /** One attempt. */
  exchange<I extends DescMessage, O extends DescMessage>(
    method: Method<I, O>,
    requests: Source<MessageShape<I>>,
  ): AsyncGenerator<MessageShape<O>, void> {
    return this.connection.channel.exchange(method, requests, this.patience);
  }

  /** Makes attempts until one succeeds, or it is unsafe or too late for another. */
  async retry<T>(repeatAfter: RepeatAfter, attempt: () => Promise<T>): Promise<T> {
    let retries: Retries | undefined;
    while (true) {
      try {
        return await attempt();
      } catch (error) {
        retries ??= new Retries(repeatAfter, this.patience);
        await retries.pauseOrThrow(error);
      }
    }
  }

  unary<I extends DescMessage, O extends DescMessage>(
    method: Method<I, O>,
    request: MessageInitShape<I>,
    repeatAfter: RepeatAfter,
  ): Promise<MessageShape<O>> {
    const message = create<I>(method.input, request);
    return this.retry(repeatAfter, () => onlyResponse(this.exchange<I, O>(method, [message])));
  }

  /** A stream of responses. It is repeated only until the first, so that none comes twice. */
  async *stream<I extends DescMessage, O extends DescMessage>(
    method: Method<I, O>,
    request: MessageShape<I>,
    repeatAfter: RepeatAfter,
  ): AsyncGenerator<MessageShape<O>, void> {
    const { first, rest } = await this.retry(repeatAfter, async () => {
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
