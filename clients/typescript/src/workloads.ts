// The work that can take long, and so can report progress or run as a job.

import type { DescMethodUnary, MessageShape } from "@bufbuild/protobuf";
import { type Any, anyIs, anyUnpack } from "@bufbuild/protobuf/wkt";
import type { Call } from "./call.js";
import type { Work } from "./gen/quern/v1/jobs_pb.js";
import { WORKLOADS } from "./gen/work-methods.js";
import { readResponse } from "./response.js";
import type { Input, Output } from "./shapes.js";

/** The name of a method that can run as a job. */
export type Workload = NonNullable<Work["request"]["case"]>;

export type WorkInput<W extends Workload> = {
  [K in Workload]: Input<MessageShape<(typeof WORKLOADS)[K]["input"]>>;
}[W];

export type WorkOutput<W extends Workload> = {
  [K in Workload]: Output<MessageShape<(typeof WORKLOADS)[K]["output"]>>;
}[W];

export function checkWorkload(workload: string): void {
  if (Object.hasOwn(WORKLOADS, workload)) return;
  throw new TypeError(`"${workload}" is not one of ${Object.keys(WORKLOADS).join(", ")}`);
}

/** Reads the response of the given workload, or of any if none is given. */
export async function readWorkResponse<W extends Workload>(
  call: Call,
  packed: Any,
  workload: W | undefined,
): Promise<WorkOutput<W>> {
  const methods: DescMethodUnary[] = workload ? [WORKLOADS[workload]] : Object.values(WORKLOADS);
  const schema = methods.find(({ output }) => anyIs(packed, output))?.output;
  const response = schema && anyUnpack(packed, schema);
  if (!response) {
    throw new TypeError(
      `expected the response of ${workload ?? "a workload"}, got ${packed.typeUrl}`,
    );
  }
  return (await readResponse(call, schema, response)) as WorkOutput<W>;
}
