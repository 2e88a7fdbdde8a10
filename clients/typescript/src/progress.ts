// The option by which a call reports the progress of its work.

import type { CallOptions } from "./call.js";
import type { Progress } from "./gen/quern/v1/jobs_pb.js";
import type { Output } from "./shapes.js";

export type ProgressHandler = (progress: Output<Progress>) => void;

export interface ProgressOptions extends CallOptions {
  /** Is told how far the work has come, about ten times a second. If it throws, so does the call. */
  onProgress?: ProgressHandler | undefined;
}
