// The library's own conversions deal in whole milliseconds, and a kernel can take microseconds.

import { create } from "@bufbuild/protobuf";
import { type Duration, DurationSchema } from "@bufbuild/protobuf/wkt";

export function toMilliseconds({ seconds, nanos }: Duration): number {
  return Number(seconds) * 1e3 + nanos / 1e6;
}

export function fromMilliseconds(milliseconds: number): Duration {
  const nanos = BigInt(Math.round(milliseconds * 1e6));
  return create(DurationSchema, {
    seconds: nanos / 1_000_000_000n,
    nanos: Number(nanos % 1_000_000_000n),
  });
}
