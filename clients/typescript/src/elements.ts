// Typed arrays are in the host's byte order and the daemon's are little-endian, so they travel as
// they lie on every little-endian host.

import { ElementType } from "./gen/quern/v1/data_pb.js";

const ARRAY_TYPES = [
  [ElementType.UNSPECIFIED, Uint8Array],
  [ElementType.F64, Float64Array],
  [ElementType.F32, Float32Array],
  [ElementType.I32, Int32Array],
  [ElementType.U32, Uint32Array],
  [ElementType.I64, BigInt64Array],
  [ElementType.U64, BigUint64Array],
] as const;

/** The constructor of a file's bytes or of an array's elements. */
export type ArrayType = (typeof ARRAY_TYPES)[number][1];

/** The elements of an array. */
export type NumericArray =
  Float64Array | Float32Array | Int32Array | Uint32Array | BigInt64Array | BigUint64Array;

/** A file or an array as it travels. */
export interface Packed {
  elementType: ElementType;
  bytes: Uint8Array;
}

export function pack(data: string | ArrayBufferView): Packed {
  if (typeof data === "string") return pack(Buffer.from(data));
  for (const [elementType, type] of ARRAY_TYPES) {
    if (data instanceof type) {
      return { elementType, bytes: new Uint8Array(data.buffer, data.byteOffset, data.byteLength) };
    }
  }
  const names = ARRAY_TYPES.map(([, type]) => type.name).join(", ");
  throw new TypeError(`the data must be a string or one of ${names}`);
}

export function arrayTypeOf(elementType: ElementType): ArrayType {
  const entry = ARRAY_TYPES.find(([known]) => known === elementType);
  if (!entry) throw new TypeError(`this client does not know the element type ${elementType}`);
  return entry[1];
}
