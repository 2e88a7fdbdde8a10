// The class `Client`, through which a program makes every call.

import type { DescMethodUnary } from "@bufbuild/protobuf";
import type { CallOptions } from "./call.js";
import { Connection } from "./connection.js";
import { type ArrayType, type NumericArray, pack } from "./elements.js";
import type { QuernError } from "./errors.js";
import { runStream, runUnary, runWithProgress } from "./foreground.js";
import {
  Health,
  type HealthCheckResponse_ServingStatus as ServingStatus,
} from "./gen/grpc/health/v1/health_pb.js";
import { CollatzService } from "./gen/quern/v1/collatz_pb.js";
import { DownloadRequestSchema } from "./gen/quern/v1/data_pb.js";
import { DeviceService } from "./gen/quern/v1/devices_pb.js";
import { FormulaService } from "./gen/quern/v1/formula_pb.js";
import { LifeService } from "./gen/quern/v1/life_pb.js";
import { LikelihoodService } from "./gen/quern/v1/likelihood_pb.js";
import { WORKLOADS, WorkMethods } from "./gen/work-methods.js";
import type { Handle } from "./handle.js";
import {
  type GetJobOptions,
  getJob,
  type Job,
  type ListJobsOptions,
  listJobs,
  type SubmitOptions,
  submitJob,
} from "./job.js";
import { streamLikelihoods } from "./likelihood-stream.js";
import type { ProgressOptions } from "./progress.js";
import { Request } from "./request.js";
import { LikelihoodSession } from "./session.js";
import { type ClientOptions, resolveSettings } from "./settings.js";
import type { Input, Output } from "./shapes.js";
import { download, upload } from "./transfers.js";
import type * as v1 from "./v1.js";
import type { WorkInput, Workload } from "./workloads.js";

export interface UploadOptions extends CallOptions {
  /** A device such as "cuda:0", to which the data goes as it arrives. */
  device?: string | undefined;
}

export interface DownloadOptions<T extends ArrayType> extends CallOptions {
  /** The type that the data must have, such as `Float64Array`, or `Uint8Array` for a file. */
  as?: T | undefined;
}

/** A connection to a daemon, made on first use. Any number of calls may be in progress at once. */
export class Client extends WorkMethods implements AsyncDisposable {
  readonly #connection: Connection;

  constructor(options: ClientOptions = {}) {
    super();
    this.#connection = new Connection(resolveSettings(options, process.env));
  }

  /** Cancels the calls in progress, frees the handles that are left and disconnects. Jobs go on. */
  close(): Promise<void> {
    return this.#connection.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Lists the devices that serve, and those that cannot. */
  async listDevices(options?: CallOptions): Promise<Output<v1.ListDevicesResponse>> {
    return runUnary(this.#connection.begin(options), DeviceService.method.listDevices, {});
  }

  /** An empty call, which echoes its payload. */
  async ping(
    request: Input<v1.PingRequest> = {},
    options?: CallOptions,
  ): Promise<Output<v1.PingResponse>> {
    return runUnary(this.#connection.begin(options), DeviceService.method.ping, request);
  }

  /** Asks the standard health service, which needs no token. */
  async checkHealth(options?: CallOptions): Promise<ServingStatus> {
    return (await runUnary(this.#connection.begin(options), Health.method.check, {})).status;
  }

  /** Reads an alignment and keeps it resident. */
  async createAlignment(
    request: Input<v1.CreateAlignmentRequest>,
    options?: CallOptions,
  ): Promise<Output<v1.CreateAlignmentResponse>> {
    return runUnary(
      this.#connection.begin(options),
      LikelihoodService.method.createAlignment,
      request,
    );
  }

  /**
   * Keeps batches of trees in flight, and yields their answers in order. A batch that fails yields
   * its error, and the stream goes on.
   */
  async *streamLikelihoods(
    batches:
      | Iterable<Input<v1.ComputeLikelihoodRequest>>
      | AsyncIterable<Input<v1.ComputeLikelihoodRequest>>,
    options?: CallOptions,
  ): AsyncGenerator<Output<v1.ComputeLikelihoodResponse> | QuernError, void> {
    yield* streamLikelihoods(this.#connection.begin(options), batches);
  }

  /** Opens a session on one device. The options apply to its whole life. */
  async openLikelihoodSession(
    setup: Input<v1.SessionSetup>,
    options?: CallOptions,
  ): Promise<LikelihoodSession> {
    return LikelihoodSession.open(this.#connection.begin(options), setup);
  }

  /** Advances a Life pattern, and yields each `sample` as it is reached and then the `end`. */
  async *streamSteps(
    step: Input<v1.StepRequest>,
    options?: CallOptions,
  ): AsyncGenerator<Output<v1.StreamStepsResponse>, void> {
    yield* runStream(this.#connection.begin(options), LifeService.method.streamSteps, { step });
  }

  /** Gives the witness of why a number needs no more walking. */
  async explain(
    request: Input<v1.ExplainRequest>,
    options?: CallOptions,
  ): Promise<Output<v1.ExplainResponse>> {
    return runUnary(this.#connection.begin(options), CollatzService.method.explain, request);
  }

  /** Yields, in ascending order, the numbers that beat all before them in a Collatz range. */
  async *streamRecords(
    request: Input<v1.StreamRecordsRequest>,
    options?: CallOptions,
  ): AsyncGenerator<Output<v1.StreamRecordsResponse>, void> {
    yield* runStream(this.#connection.begin(options), CollatzService.method.streamRecords, request);
  }

  /** Joins the results of `verify` or `scan` for adjacent ranges. */
  async mergeRanges(
    request: Input<v1.MergeRangesRequest>,
    options?: CallOptions,
  ): Promise<Output<v1.MergeRangesResponse>> {
    return runUnary(this.#connection.begin(options), CollatzService.method.mergeRanges, request);
  }

  /** Follows one number of any size to 1. */
  async traceTrajectory(
    request: Input<v1.TraceTrajectoryRequest>,
    options?: CallOptions,
  ): Promise<Output<v1.TraceTrajectoryResponse>> {
    return runUnary(
      this.#connection.begin(options),
      CollatzService.method.traceTrajectory,
      request,
    );
  }

  /** Counts the residues that the descent sieve keeps. */
  async countSurvivors(
    request: Input<v1.CountSurvivorsRequest>,
    options?: CallOptions,
  ): Promise<Output<v1.CountSurvivorsResponse>> {
    return runUnary(this.#connection.begin(options), CollatzService.method.countSurvivors, request);
  }

  /** Lists the functions that formulas may call. */
  async listFunctions(options?: CallOptions): Promise<Output<v1.ListFunctionsResponse>> {
    return runUnary(this.#connection.begin(options), FormulaService.method.listFunctions, {});
  }

  /** Stores a file's contents or an array, which must not change until this settles. */
  async upload(
    data: string | Uint8Array | NumericArray,
    options: UploadOptions = {},
  ): Promise<Handle> {
    return upload(this.#connection.begin(options), pack(data), options.device);
  }

  /** Fetches an array in the typed array of its elements, or a file in a `Uint8Array`. */
  async download<T extends ArrayType = ArrayType>(
    handle: Handle | string,
    options: DownloadOptions<T> = {},
  ): Promise<T["prototype"]> {
    const call = this.#connection.begin(options);
    await using request = new Request(call, DownloadRequestSchema, { handle });
    return await download(call, request.message.handle, options.as);
  }

  /** Takes ownership of resident data by its name. */
  adopt(name: string): Handle {
    return this.#connection.handles.adopt(name);
  }

  /** Starts the work of the method that `workload` names as a job. */
  async submitJob<W extends Workload>(
    workload: W,
    request: WorkInput<W>,
    options: SubmitOptions = {},
  ): Promise<Job<W>> {
    return submitJob(this.#connection, workload, request, options);
  }

  /** Finds a job by its name. */
  async getJob<W extends Workload = Workload>(
    name: string,
    options: GetJobOptions<W> = {},
  ): Promise<Job<W>> {
    return getJob(this.#connection, name, options);
  }

  /** Yields the caller's jobs, newest first. */
  async *listJobs(options: ListJobsOptions = {}): AsyncGenerator<Job, void> {
    yield* listJobs(this.#connection, options);
  }

  protected override async runWork(
    workload: Workload,
    request: object,
    options: ProgressOptions = {},
  ): Promise<unknown> {
    const call = this.#connection.begin(options);
    if (options.onProgress) return runWithProgress(call, workload, request, options.onProgress);
    const method: DescMethodUnary = WORKLOADS[workload];
    return runUnary(call, method, request);
  }
}
