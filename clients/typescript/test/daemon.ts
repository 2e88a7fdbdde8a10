import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";

/** A real quernd, from PATH. */
export class Daemon implements AsyncDisposable {
  server = "127.0.0.1:0";
  readonly #state = mkdtempSync(join(tmpdir(), "quern-"));
  #process: ChildProcessByStdio<Writable, Readable, null> | undefined;

  /** On the same port, after the first time. */
  async start(): Promise<this> {
    const flags = ["--backends=cpu", "--metrics-listen=off", "--log-level=error"];
    flags.push("--stop-on-stdin-close", `--state-dir=${this.#state}`, `--listen=${this.server}`);
    this.#process = spawn("quernd", flags, { stdio: ["pipe", "pipe", "inherit"] });
    const [line] = await once(createInterface(this.#process.stdout), "line");
    this.server = line.replace("listening on ", "");
    return this;
  }

  async kill(): Promise<void> {
    if (this.#process?.kill("SIGKILL")) await once(this.#process, "exit");
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.kill();
    rmSync(this.#state, { recursive: true });
  }
}
