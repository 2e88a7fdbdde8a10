// Uploads and downloads, in chunks.

import { create } from "@bufbuild/protobuf";
import { type Call, missingResponse, onlyResponse } from "./call.js";
import { type ArrayType, arrayTypeOf, type NumericArray, type Packed } from "./elements.js";
import { QuernError } from "./errors.js";
import { DataService, DownloadRequestSchema, UploadRequestSchema } from "./gen/quern/v1/data_pb.js";
import type { Handle } from "./handle.js";

const CHUNK_BYTES = 2 * 2 ** 20;

export async function upload(call: Call, data: Packed, device = ""): Promise<Handle> {
  const { handle } = await call.retry(DataService.method.upload, create(UploadRequestSchema), () =>
    onlyResponse(call.exchange(DataService.method.upload, uploadRequests(data, device))),
  );
  return call.connection.handles.adopt(handle);
}

function* uploadRequests({ elementType, bytes }: Packed, device: string) {
  const sizeBytes = BigInt(bytes.length);
  const chunkAt = (offset: number) => bytes.subarray(offset, offset + CHUNK_BYTES);
  yield create(UploadRequestSchema, { sizeBytes, elementType, device, chunk: chunkAt(0) });
  for (let offset = CHUNK_BYTES; offset < bytes.length; offset += CHUNK_BYTES) {
    yield create(UploadRequestSchema, { chunk: chunkAt(offset) });
  }
}

export function download(
  call: Call,
  handle: string,
  expected?: ArrayType,
): Promise<Uint8Array | NumericArray> {
  const request = create(DownloadRequestSchema, { handle });
  return call.retry(DataService.method.download, request, async () => {
    let whole: { type: ArrayType; bytes: Uint8Array<ArrayBuffer> } | undefined;
    let received = 0;
    for await (const response of call.exchange(DataService.method.download, [request])) {
      if (!whole) {
        const type = arrayTypeOf(response.elementType);
        if (expected && expected !== type) {
          throw new TypeError(`${handle} is a ${type.name}, not a ${expected.name}`);
        }
        whole = { type, bytes: new Uint8Array(Number(response.sizeBytes)) };
      }
      whole.bytes.set(response.chunk, received);
      received += response.chunk.length;
    }
    if (!whole) throw missingResponse();
    if (received < whole.bytes.length) {
      throw new QuernError("DATA_LOSS", `only ${received} of ${whole.bytes.length} bytes came`);
    }
    return new whole.type(whole.bytes.buffer);
  });
}
