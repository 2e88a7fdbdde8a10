// Ownership of data that stays on the daemon.

const FREEING_TIMEOUT_MS = 5000;

/** Owns data that stays on the daemon: a file, an array, an alignment, a board or an evaluation. */
export class Handle implements AsyncDisposable {
  /** Such as "arrays/9f86d081...". It does not keep the data alive as the handle does. */
  readonly name: string;
  readonly #ownership: Ownership;

  constructor(ownership: Ownership) {
    this.name = ownership.name;
    this.#ownership = ownership;
  }

  /** Frees the data. It never rejects: what cannot be freed now expires on the daemon. */
  free(): Promise<void> {
    return this.#ownership.end();
  }

  /** Leaves the data on the daemon for another owner, and returns its name. */
  release(): string {
    this.#ownership.abandon();
    return this.name;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.free();
  }
}

type Delete = (name: string, deadline: number) => Promise<void>;

/** Deletes a handle's data at most once. It is apart from the handle so that it can outlive it. */
class Ownership {
  readonly name: string;
  readonly #delete: Delete;
  readonly #open: Set<Ownership>;
  #ended: Promise<void> | undefined;

  constructor(name: string, deleteData: Delete, open: Set<Ownership>) {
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

const garbageCollected = new FinalizationRegistry<Ownership>((ownership) => void ownership.end());

/** The handles of one client. */
export class Handles {
  readonly #delete: Delete;
  readonly #open = new Set<Ownership>();

  constructor(deleteData: Delete) {
    this.#delete = deleteData;
  }

  adopt(name: string): Handle {
    const ownership = new Ownership(name, this.#delete, this.#open);
    const handle = new Handle(ownership);
    garbageCollected.register(handle, ownership);
    return handle;
  }

  /** In turn, so as not to fill the daemon's queue, and within one time limit for all. */
  async freeAll(): Promise<void> {
    const deadline = Date.now() + FREEING_TIMEOUT_MS;
    for (const ownership of this.#open) await ownership.end(deadline);
  }
}
