// The state that a client shares with its jobs, sessions and handles, and the start of each call.

import { Call, type CallContext, type CallOptions } from "./call.js";
import { Channel, clientClosed } from "./channel.js";
import { ignoreQuernError } from "./errors.js";
import { DataService } from "./gen/quern/v1/data_pb.js";
import { Handles } from "./handle.js";
import { checkMilliseconds, type Settings } from "./settings.js";

export class Connection implements CallContext {
  readonly settings: Settings;
  readonly channel: Channel;
  readonly handles = new Handles((name, deadline) => this.#delete(name, deadline));
  readonly #closing = new AbortController();

  constructor(settings: Settings) {
    this.settings = settings;
    this.channel = new Channel(settings);
  }

  begin({ signal, timeoutMs = Infinity }: CallOptions = {}): Call {
    return new Call(this, {
      // Always a new signal, since Node warns of a leak if many calls listen to one.
      signal: AbortSignal.any(signal ? [signal, this.#closing.signal] : [this.#closing.signal]),
      deadline: Date.now() + checkMilliseconds("timeoutMs", timeoutMs),
      retryMs: this.settings.retryMs,
    });
  }

  async close(): Promise<void> {
    this.#closing.abort(clientClosed());
    await this.handles.freeAll();
    this.channel.close();
  }

  // Closing does not cancel this. If it fails, the data has gone with its daemon or will expire.
  async #delete(handle: string, deadline: number): Promise<void> {
    const { signal } = new AbortController();
    const call = new Call(this, { signal, deadline, retryMs: this.settings.retryMs });
    await call.unary(DataService.method.delete, { handle }).catch(ignoreQuernError);
  }
}
