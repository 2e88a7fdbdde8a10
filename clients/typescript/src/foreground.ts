// Runs the calls that are not jobs: converts the input, makes the call and converts the output.

import { create, type DescMessage, type MessageShape } from "@bufbuild/protobuf";
import type { Any } from "@bufbuild/protobuf/wkt";
import { type Call, missingResponse } from "./call.js";
import type { Method } from "./channel.js";
import {
  JobService,
  ProgressSchema,
  RunWithProgressRequestSchema,
  type Work,
} from "./gen/quern/v1/jobs_pb.js";
import { WORKLOADS } from "./gen/work-methods.js";
import type { ProgressHandler } from "./progress.js";
import { Request } from "./request.js";
import { readResponse } from "./response.js";
import type { Input, Output } from "./shapes.js";
import { readWorkResponse, type Workload } from "./workloads.js";

export async function runUnary<I extends DescMessage, O extends DescMessage>(
  call: Call,
  method: Method<I, O>,
  input: Input<MessageShape<I>>,
): Promise<Output<MessageShape<O>>> {
  await using request = await Request.prepare<I>(call, method.input, input);
  const response = await callFor(call, request).unary<I, O>(method, request.message);
  return await readResponse<O>(call, method.output, response);
}

export async function* runStream<I extends DescMessage, O extends DescMessage>(
  call: Call,
  method: Method<I, O>,
  input: Input<MessageShape<I>>,
): AsyncGenerator<Output<MessageShape<O>>, void> {
  await using request = await Request.prepare<I>(call, method.input, input);
  for await (const response of callFor(call, request).stream<I, O>(method, request.message)) {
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
  const method = JobService.method.runWithProgress;
  const packed = await callFor(call, request).retry(method, message, async () => {
    let response: Any | undefined;
    for await (const { event } of call.exchange(method, [message])) {
      if (event.case === "response") response = event.value;
      if (event.case === "progress")
        onProgress(await readResponse(call, ProgressSchema, event.value));
    }
    if (!response) throw missingResponse();
    return response;
  });
  return await readWorkResponse(call, packed, workload);
}

function callFor<I extends DescMessage>(call: Call, request: Request<I>): Call {
  return request.hasLargeData ? call.with({ needsSameDaemon: true }) : call;
}
