// The gRPC channel to a daemon.

import { addAbortListener } from "node:events";
import { Readable, type Writable } from "node:stream";
import {
  type DescMessage,
  type DescMethod,
  fromBinary,
  type MessageShape,
  toBinary,
} from "@bufbuild/protobuf";
import { Client, Metadata, type ServiceError, status } from "@grpc/grpc-js";
import { errorFromGrpc, QuernError } from "./errors.js";
import type { Settings } from "./settings.js";
import { isLocalTarget } from "./target.js";

export type Method<I extends DescMessage, O extends DescMessage> = DescMethod & {
  input: I;
  output: O;
};

export type Source<T> = Iterable<T> | AsyncIterable<T>;

/** What ends a call early. The deadline is as `Date.now()` counts, and may be infinite. */
export interface Limits {
  readonly signal: AbortSignal;
  readonly deadline: number;
}

/** Carries generated messages to and from a daemon. */
export class Channel {
  readonly #grpc: Client;
  readonly #metadata = new Metadata();
  #isClosed = false;

  constructor({ server, token, credentials, roundRobin }: Settings) {
    if (token) this.#metadata.set("authorization", `Bearer ${token}`);
    this.#grpc = new Client(server, credentials, {
      "grpc.max_receive_message_length": -1,
      // gRPC would send even a call to loopback to the environment's proxy.
      "grpc.enable_http_proxy": isLocalTarget(server) ? 0 : 1,
      // HTTP/2's own 64 KiB would make a download wait for the network at every turn.
      "grpc-node.flow_control_window": 8 * 2 ** 20,
      // A call to a daemon that has frozen, or whose machine has gone, ends within 40 seconds.
      "grpc.keepalive_time_ms": 10_000,
      "grpc.keepalive_timeout_ms": 30_000,
      // A daemon that restarts is found again soon.
      "grpc.initial_reconnect_backoff_ms": 100,
      "grpc.max_reconnect_backoff_ms": 2000,
      // Without tokens, the daemon gives each connection its own share of a device.
      "grpc.use_local_subchannel_pool": 1,
      "grpc.service_config_disable_resolution": 1,
      "grpc.service_config": JSON.stringify({
        loadBalancingConfig: [{ [roundRobin ? "round_robin" : "pick_first"]: {} }],
      }),
    });
  }

  /**
   * One attempt at a method of any kind, since all are two-way streams on the wire. Leaving the
   * loop cancels it, and so does an error from `requests`, which is then thrown.
   */
  async *exchange<I extends DescMessage, O extends DescMessage>(
    method: Method<I, O>,
    requests: Source<MessageShape<I>>,
    { signal, deadline }: Limits,
  ): AsyncGenerator<MessageShape<O>, void> {
    signal.throwIfAborted();
    if (this.#isClosed) throw clientClosed();
    const stream = this.#grpc.makeBidiStreamRequest(
      `/${method.parent.typeName}/${method.name}`,
      (request: MessageShape<I>) => asBuffer(toBinary<I>(method.input, request)),
      (bytes) => fromBinary<O>(method.output, bytes),
      this.#metadata.clone(),
      { deadline },
    );
    // Cancelling emits an error even when the loop below has stopped listening.
    stream.on("error", () => {});
    const cancel = () => stream.cancel();
    using _ = addAbortListener(signal, cancel);
    const source = Readable.from(requests).on("error", cancel);
    source.pipe(stream as Writable);
    try {
      for await (const response of stream) {
        signal.throwIfAborted();
        yield response;
      }
    } catch (error) {
      signal.throwIfAborted();
      throw source.errored ?? explain(error as ServiceError, deadline);
    } finally {
      cancel();
      source.destroy();
    }
  }

  close(): void {
    this.#isClosed = true;
    this.#grpc.close();
  }
}

export function clientClosed(): QuernError {
  return new QuernError("CANCELLED", "the client is closed");
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

function explain(error: ServiceError, deadline: number): QuernError {
  // The daemon resets a stream at its deadline, which can arrive before the timer here fires.
  return error.code === status.CANCELLED && Date.now() >= deadline
    ? new QuernError("DEADLINE_EXCEEDED", "the deadline passed")
    : errorFromGrpc(error);
}
