// Submits jobs, finds them and waits for them.

import { randomUUID } from "node:crypto";
import { create, type DescMessage } from "@bufbuild/protobuf";
import { anyUnpack } from "@bufbuild/protobuf/wkt";
import { type Call, type CallOptions, missingResponse } from "./call.js";
import type { Connection } from "./connection.js";
import { errorFromStatus, type QuernError } from "./errors.js";
import { type Operation, Operations } from "./gen/google/longrunning/operations_pb.js";
import {
  type JobMetadata,
  JobMetadataSchema,
  JobService,
  WatchJobRequestSchema,
  type Work,
} from "./gen/quern/v1/jobs_pb.js";
import { WORKLOADS } from "./gen/work-methods.js";
import type { ProgressHandler, ProgressOptions } from "./progress.js";
import { Request } from "./request.js";
import { readResponse } from "./response.js";
import type { Retries } from "./retries.js";
import type { Output } from "./shapes.js";
import {
  checkWorkload,
  readWorkResponse,
  type WorkInput,
  type Workload,
  type WorkOutput,
} from "./workloads.js";

const LONGEST_OUTAGE_MS = 5 * 60_000;

export type JobStatus = Output<JobMetadata> & {
  done: boolean;
  /** Why the job failed, or that it was cancelled. */
  error?: QuernError;
};

export interface SubmitOptions extends CallOptions {
  /** While a job has this id, submitting again returns that job. By default a new UUID. */
  requestId?: string | undefined;
}

export interface GetJobOptions<W extends Workload> extends CallOptions {
  /** What the job was submitted as. It types the result of `wait`, which checks it. */
  workload?: W | undefined;
}

export interface ListJobsOptions extends CallOptions {
  /** "done = true", "done = false" or such as "state = RUNNING". */
  filter?: string | undefined;
}

/** Work that goes on without its caller, and survives a restart of the daemon. */
export class Job<W extends Workload = Workload> {
  /** Such as "operations/9f86d081...". */
  readonly name: string;
  readonly #connection: Connection;
  readonly #workload: W | undefined;
  #status: JobStatus;

  constructor(connection: Connection, name: string, status: JobStatus, workload?: W) {
    this.name = name;
    this.#connection = connection;
    this.#status = status;
    this.#workload = workload;
  }

  /** The last known status. `refresh`, `wait` and `cancel` bring it up to date. */
  get status(): JobStatus {
    return this.#status;
  }

  async refresh(options?: CallOptions): Promise<JobStatus> {
    return this.#refresh(this.#connection.begin(options));
  }

  /**
   * Resolves with the workload's own response, or rejects with the job's error. It outlasts an
   * outage of five minutes. Aborting it, or its timeout, leaves the job running.
   */
  async wait(options: ProgressOptions = {}): Promise<WorkOutput<W>> {
    const call = this.#connection.begin(options).with({ retryMs: LONGEST_OUTAGE_MS });
    const { result } = await this.#untilDone(call, options.onProgress);
    if (result.case === "error") throw errorFromStatus(result.value);
    if (result.case !== "response") throw missingResponse();
    return readWorkResponse(call, result.value, this.#workload);
  }

  /** Stops the job. The status says whether it was cancelled or had already ended. */
  async cancel(options?: CallOptions): Promise<JobStatus> {
    const call = this.#connection.begin(options);
    await call.unary(Operations.method.cancelOperation, { name: this.name });
    return this.#refresh(call);
  }

  /** Forgets a job that is done, which ends the handles in its response. */
  async delete(options?: CallOptions): Promise<void> {
    const call = this.#connection.begin(options);
    await call.unary(Operations.method.deleteOperation, { name: this.name });
  }

  async #refresh(call: Call): Promise<JobStatus> {
    this.#status = await statusOf(call, await getOperation(call, this.name));
    return this.#status;
  }

  async #untilDone(call: Call, onProgress: ProgressHandler | undefined): Promise<Operation> {
    for await (const operation of watch(call, this.name)) {
      this.#status = await statusOf(call, operation);
      if (operation.done) return operation;
      if (this.#status.progress) onProgress?.(this.#status.progress);
    }
    throw missingResponse();
  }
}

export async function submitJob<W extends Workload>(
  connection: Connection,
  workload: W,
  input: WorkInput<W>,
  options: SubmitOptions,
): Promise<Job<W>> {
  const call = connection.begin(options);
  checkWorkload(workload);
  await using request = await Request.prepare<DescMessage>(call, WORKLOADS[workload].input, input);
  const work = { request: { case: workload, value: request.message } as Work["request"] };
  const submission = { work, requestId: options.requestId || randomUUID() };
  const operation = await call.unary(JobService.method.submitJob, submission);
  return await jobOf(connection, call, operation, workload);
}

export async function getJob<W extends Workload>(
  connection: Connection,
  name: string,
  options: GetJobOptions<W>,
): Promise<Job<W>> {
  const call = connection.begin(options);
  const { workload } = options;
  if (workload !== undefined) checkWorkload(workload);
  return jobOf(connection, call, await getOperation(call, name), workload);
}

export async function* listJobs(
  connection: Connection,
  options: ListJobsOptions,
): AsyncGenerator<Job, void> {
  const call = connection.begin(options);
  const { filter = "" } = options;
  let pageToken = "";
  do {
    const request = { filter, pageToken };
    const page = await call.unary(Operations.method.listOperations, request);
    for (const operation of page.operations) yield jobOf(connection, call, operation);
    pageToken = page.nextPageToken;
  } while (pageToken);
}

function getOperation(call: Call, name: string): Promise<Operation> {
  return call.unary(Operations.method.getOperation, { name });
}

async function* watch(call: Call, name: string): AsyncGenerator<Operation, void> {
  const request = create(WatchJobRequestSchema, { name });
  let outage: Retries | undefined;
  while (true) {
    try {
      for await (const operation of call.exchange(JobService.method.watchJob, [request])) {
        outage = undefined;
        yield operation;
      }
      return;
    } catch (error) {
      outage ??= call.retriesFor(JobService.method.watchJob, request);
      await outage.pauseOrThrow(error);
    }
  }
}

async function jobOf<W extends Workload>(
  connection: Connection,
  call: Call,
  operation: Operation,
  workload?: W,
) {
  return new Job(connection, operation.name, await statusOf(call, operation), workload);
}

async function statusOf(call: Call, { metadata, done, result }: Operation): Promise<JobStatus> {
  const described = metadata && anyUnpack(metadata, JobMetadataSchema);
  return {
    ...(await readResponse(call, JobMetadataSchema, described ?? create(JobMetadataSchema))),
    done,
    ...(result.case === "error" && { error: errorFromStatus(result.value) }),
  };
}
