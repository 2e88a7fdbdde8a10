const FREEING_TIMEOUT_MS = 5000;

/** Owns data that stays on the daemon: a file, an array, an alignment, a board or an evaluation. */
export class Handle implements AsyncDisposable {
  /** Such as "arrays/9f86d081...". It does not keep the data alive as the handle does. */
  readonly name: string;
  readonly #lease: Lease;

  constructor(lease: Lease) {
    this.name = lease.name;
    this.#lease = lease;
  }

  /** Frees the data. It never rejects: what cannot be freed now expires on the daemon. */
  free(): Promise<void> {
    return this.#lease.end();
  }

  /** Leaves the data on the daemon for another owner, and returns its name. */
  release(): string {
    this.#lease.abandon();
    return this.name;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.free();
  }
}

type Delete = (name: string, deadline: number) => Promise<void>;

/** The duty to delete a handle's data once. It outlives a handle that is garbage-collected. */
class Lease {
  readonly name: string;
  readonly #delete: Delete;
  readonly #open: Set<Lease>;
  #ended: Promise<void> | undefined;

  constructor(name: string, deleteData: Delete, open: Set<Lease>) {
    this.name = name;
    this.#delete = deleteData;
    this.#open = open.add(this);
  }

  end(deadline = Date.now() + FREEING_TIMEOUT_MS): Promise<void> {
    this.#ended ??= this.#delete(this.name, deadline).finally(() => this.#open.delete(this));
    return this.#ended;
  }

  abandon(): void {
    this.#ended ??= Promise.resolve();
    this.#open.delete(this);
  }
}

const forgotten = new FinalizationRegistry<Lease>((lease) => void lease.end());

/** The handles of one client. */
export class Handles {
  readonly #delete: Delete;
  readonly #open = new Set<Lease>();

  constructor(deleteData: Delete) {
    this.#delete = deleteData;
  }

  adopt(name: string): Handle {
    const lease = new Lease(name, this.#delete, this.#open);
    const handle = new Handle(lease);
    forgotten.register(handle, lease);
    return handle;
  }

  /** In turn, so as not to fill the daemon's queue, and within one time limit for all. */
  async freeAll(): Promise<void> {
    const deadline = Date.now() + FREEING_TIMEOUT_MS;
    for (const lease of this.#open) await lease.end(deadline);
  }
}
