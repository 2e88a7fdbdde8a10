// The error that a failed call rejects with, and its making from gRPC's statuses.

import { fromBinary } from "@bufbuild/protobuf";
import { anyUnpack } from "@bufbuild/protobuf/wkt";
import { type StatusObject, status } from "@grpc/grpc-js";
import { toMilliseconds } from "./durations.js";
import { ErrorInfoSchema, RetryInfoSchema } from "./gen/google/rpc/error_details_pb.js";
import { type Status, StatusSchema } from "./gen/google/rpc/status_pb.js";

/** The name of a gRPC status code. */
export type Code = Exclude<keyof typeof status, "OK">;

export interface QuernErrorDetails {
  reason?: string | undefined;
  metadata?: Readonly<Record<string, string>> | undefined;
  retryDelayMs?: number | undefined;
  requestId?: string | undefined;
}

/** The failure of a call, a job, a batch of trees or a session's command. */
export class QuernError extends Error {
  override readonly name = "QuernError";
  readonly code: Code;
  /** A stable name for the cause, such as "INVALID_TREE", or else the code. */
  readonly reason: string;
  /** Facts about the cause, such as the `line` and `column` of bad input. */
  readonly metadata: Readonly<Record<string, string>>;
  /** Set if the daemon refused the work for now: how long to wait before trying again. */
  readonly retryDelayMs: number | undefined;
  /** Names the call in the daemon's log. */
  readonly requestId: string | undefined;

  constructor(code: Code, message: string, details: QuernErrorDetails = {}) {
    super(message);
    this.code = code;
    this.reason = details.reason ?? code;
    this.metadata = details.metadata ?? {};
    this.retryDelayMs = details.retryDelayMs;
    this.requestId = details.requestId;
  }
}

export function errorFromStatus(
  { code, message, details }: Pick<Status, "code" | "message" | "details">,
  requestId?: string,
): QuernError {
  const info = details.map((detail) => anyUnpack(detail, ErrorInfoSchema)).find(Boolean);
  const retry = details.map((detail) => anyUnpack(detail, RetryInfoSchema)).find(Boolean);
  return new QuernError((status[code] ?? "UNKNOWN") as Code, message, {
    reason: info?.reason,
    metadata: info?.metadata,
    retryDelayMs: retry?.retryDelay && toMilliseconds(retry.retryDelay),
    requestId,
  });
}

export function errorFromGrpc({ code, details: message, metadata }: StatusObject): QuernError {
  const [packed] = metadata.get("grpc-status-details-bin");
  const [requestId] = metadata.get("x-request-id");
  const details = packed instanceof Uint8Array ? fromBinary(StatusSchema, packed).details : [];
  return errorFromStatus({ code, message, details }, requestId?.toString());
}

/** For clean-up, whose failure must not hide the outcome of the work. */
export function ignoreQuernError(error: unknown): void {
  if (!(error instanceof QuernError)) throw error;
}
