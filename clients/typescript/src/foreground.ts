// Calls whose work ends with them, from the caller's input to its output.

import {
  create,
  type DescMessage,
  isMessage,
  type Message,
  type MessageShape,
} from "@bufbuild/protobuf";
import type { Any } from "@bufbuild/protobuf/wkt";
import { type Call, type CallOptions, missingResponse } from "./call.js";
import type { Method } from "./channel.js";
import { RunStepsRequestSchema } from "./gen/quern/v1/arrays_pb.js";
import { ColumnFormat, EvaluateRequestSchema } from "./gen/quern/v1/formula_pb.js";
import {
  JobService,
  type Progress,
  ProgressSchema,
  RunWithProgressRequestSchema,
  type Work,
} from "./gen/quern/v1/jobs_pb.js";
import { StepRequestSchema, StreamStepsRequestSchema } from "./gen/quern/v1/life_pb.js";
import { CreateAlignmentRequestSchema } from "./gen/quern/v1/likelihood_pb.js";
import { Request } from "./request.js";
import { readResponse } from "./response.js";
import type { RepeatAfter } from "./retries.js";
import type { Input, Output } from "./shapes.js";
import { readWorkResponse, WORKLOADS, type Workload } from "./workloads.js";

export type ProgressHandler = (progress: Output<Progress>) => void;

export interface ProgressOptions extends CallOptions {
  /** Hears how far the work has come, about ten times a second. If it throws, so does the call. */
  onProgress?: ProgressHandler | undefined;
}

export async function runUnary<I extends DescMessage, O extends DescMessage>(
  call: Call,
  method: Method<I, O>,
  input: Input<MessageShape<I>>,
): Promise<Output<MessageShape<O>>> {
  await using request = await Request.prepare<I>(call, method.input, input);
  const response = await call.unary<I, O>(method, request.message, repeatRuleOf(request));
  return await readResponse<O>(call, method.output, response);
}

export async function* runStream<I extends DescMessage, O extends DescMessage>(
  call: Call,
  method: Method<I, O>,
  input: Input<MessageShape<I>>,
): AsyncGenerator<Output<MessageShape<O>>, void> {
  await using request = await Request.prepare<I>(call, method.input, input);
  for await (const response of call.stream<I, O>(method, request.message, repeatRuleOf(request))) {
    yield readResponse<O>(call, method.output, response);
  }
}

export async function runWithProgress<W extends Workload>(
  call: Call,
  workload: W,
  input: object,
  onProgress: ProgressHandler,
) {
  await using request = await Request.prepare<DescMessage>(call, WORKLOADS[workload].input, input);
  const work = { request: { case: workload, value: request.message } as Work["request"] };
  const message = create(RunWithProgressRequestSchema, { work });
  const packed = await call.retry(repeatRuleOf(request), async () => {
    let response: Any | undefined;
    for await (const { event } of call.exchange(JobService.method.runWithProgress, [message])) {
      if (event.case === "response") response = event.value;
      if (event.case === "progress")
        onProgress(await readResponse(call, ProgressSchema, event.value));
    }
    if (!response) throw missingResponse();
    return response;
  });
  return await readWorkResponse(call, packed, workload);
}

/** Uploads end with their daemon, so a request that has any cannot outlast a restart either. */
function repeatRuleOf<I extends DescMessage>(request: Request<I>): RepeatAfter {
  return request.hasLargeData || hasState(request.message) ? "refusal" : "refusal or outage";
}

/** Whether the request makes a handle or steps a resident board. */
function hasState(request: Message | undefined): boolean {
  if (isMessage(request, StreamStepsRequestSchema)) return hasState(request.step);
  if (isMessage(request, StepRequestSchema)) {
    return request.keepBoard || request.start.case === "boardHandle";
  }
  if (isMessage(request, EvaluateRequestSchema)) {
    return request.keep || request.outputFormat === ColumnFormat.RESIDENT;
  }
  if (isMessage(request, RunStepsRequestSchema)) return request.keep.length > 0;
  return isMessage(request, CreateAlignmentRequestSchema);
}
