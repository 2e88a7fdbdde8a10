// Converts a caller's plain object to a request message, and uploads its large data.

import { inspect } from "node:util";
import {
  type DescField,
  type DescMessage,
  type MessageShape,
  ScalarType,
} from "@bufbuild/protobuf";
import { isFieldError, type ReflectMessage, reflect } from "@bufbuild/protobuf/reflect";
import { DurationSchema } from "@bufbuild/protobuf/wkt";
import type { Call } from "./call.js";
import { fromMilliseconds } from "./durations.js";
import { type Packed, pack } from "./elements.js";
import { ArraySchema } from "./gen/quern/v1/arrays_pb.js";
import { FileSchema } from "./gen/quern/v1/common_pb.js";
import { ElementType } from "./gen/quern/v1/data_pb.js";
import { Handle } from "./handle.js";
import type { Input } from "./shapes.js";
import { stringKindOf } from "./string-fields.js";
import { upload } from "./transfers.js";

const MAX_INLINE_BYTES = 8 * 2 ** 20;
// Data that each fit may together be too much for a message, as a table's columns can.
const MAX_TOTAL_INLINE_BYTES = 32 * 2 ** 20;
const SMALL_BYTES = 64 * 2 ** 10;

/** A caller's input as a message, and what must stay on the daemon until it has been answered. */
export class Request<Schema extends DescMessage> implements AsyncDisposable {
  readonly message: MessageShape<Schema>;
  readonly #call: Call;
  readonly #largeData: { data: Packed; holder: ReflectMessage }[] = [];
  readonly #uploads: Handle[] = [];
  // The message has only their names, which would not keep the garbage collector from them.
  readonly #borrowed = new Set<Handle>();
  #inlineBytesLeft = MAX_TOTAL_INLINE_BYTES;

  constructor(call: Call, schema: Schema, input: Input<MessageShape<Schema>>) {
    this.#call = call;
    this.message = this.#fields(schema, input, "request").message as MessageShape<Schema>;
  }

  /** Converts the input and uploads its large data. */
  static async prepare<Schema extends DescMessage>(
    call: Call,
    schema: Schema,
    input: Input<MessageShape<Schema>>,
  ): Promise<Request<Schema>> {
    const request = new Request(call, schema, input);
    await request.uploadLargeData();
    return request;
  }

  get hasLargeData(): boolean {
    return this.#largeData.length > 0;
  }

  /** Uploads the large data, without which the message is not complete. */
  async uploadLargeData(): Promise<void> {
    try {
      for (const { data, holder } of this.#largeData) {
        const handle = await upload(this.#call, data);
        this.#uploads.push(handle);
        this.#assign(holder, { handle }, holder.desc.name);
      }
    } catch (error) {
      await this[Symbol.asyncDispose]();
      throw error;
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#borrowed.clear();
    await Promise.all(this.#uploads.map((handle) => handle.free()));
  }

  #fields(schema: DescMessage, input: unknown, path: string): ReflectMessage {
    const message = reflect(schema);
    this.#assign(message, input, path);
    return message;
  }

  #assign(message: ReflectMessage, input: unknown, path: string): void {
    for (const [name, value] of entriesOf(input, path)) {
      const field = message.fields.find(({ localName }) => localName === name);
      if (!field) throw new TypeError(`${path} has no field "${name}"`);
      if (value === undefined) continue;
      const chosen = field.oneof && message.oneofCase(field.oneof);
      if (chosen) throw new TypeError(`${path} may have ${chosen.localName} or ${name}, not both`);
      try {
        this.#set(message, field, value, `${path}.${name}`);
      } catch (error) {
        throw isFieldError(error) ? new TypeError(`${path}.${name}: ${error.message}`) : error;
      }
    }
  }

  #set(message: ReflectMessage, field: DescField, value: unknown, path: string): void {
    if (field.fieldKind === "list") {
      const list = message.get(field);
      for (const item of itemsOf(value, path)) {
        list.add(this.#value(field, item, `${path}[${list.size}]`));
      }
    } else if (field.fieldKind === "map") {
      const map = message.get(field);
      for (const [key, item] of entriesOf(value, path)) {
        map.set(key, this.#value(field, item, `${path}.${key}`));
      }
    } else {
      message.set(field, this.#value(field, value, path));
    }
  }

  #value(field: DescField, value: unknown, path: string): unknown {
    if (field.message) return this.#message(field.message, value, path);
    if (field.scalar === ScalarType.INT64 || field.scalar === ScalarType.UINT64) {
      return exactInteger(value, path);
    }
    const kind = stringKindOf(field);
    if (kind === "integer" && typeof value !== "string") return String(exactInteger(value, path));
    if (kind === "handle" && value instanceof Handle) {
      this.#borrowed.add(value);
      return value.name;
    }
    return value;
  }

  #message(schema: DescMessage, value: unknown, path: string): ReflectMessage {
    if (schema === DurationSchema) {
      if (!Number.isFinite(value)) throw wrongType(path, "a number of milliseconds", value);
      return reflect(DurationSchema, fromMilliseconds(value as number));
    }
    if ((schema === FileSchema || schema === ArraySchema) && value instanceof Handle) {
      return this.#fields(schema, { handle: value }, path);
    }
    if (schema === FileSchema) {
      if (typeof value !== "string" && !(value instanceof Uint8Array)) {
        throw wrongType(path, "a file's contents or a Handle", value);
      }
      const file = pack(value);
      return this.#deferIfLarge(schema, file) ?? this.#fields(schema, { data: file.bytes }, path);
    }
    if (schema === ArraySchema && ArrayBuffer.isView(value)) {
      const array = pack(value);
      const { elementType, bytes: data } = array;
      if (elementType === ElementType.UNSPECIFIED) {
        throw wrongType(path, "an array of 32-bit or 64-bit elements", value);
      }
      return this.#deferIfLarge(schema, array) ?? this.#fields(schema, { elementType, data }, path);
    }
    return this.#fields(schema, value, path);
  }

  #deferIfLarge(schema: DescMessage, data: Packed): ReflectMessage | undefined {
    const fits =
      data.bytes.length <= Math.max(Math.min(this.#inlineBytesLeft, MAX_INLINE_BYTES), SMALL_BYTES);
    // In a round robin, the upload would go to one daemon and the request to the next.
    if (fits || this.#call.connection.settings.roundRobin) {
      this.#inlineBytesLeft -= data.bytes.length;
      return undefined;
    }
    const holder = reflect(schema);
    this.#largeData.push({ data, holder });
    return holder;
  }
}

function entriesOf(value: unknown, path: string): [string, unknown][] {
  // A Map or a promise has no entries of its own, so it would pass for an empty message.
  if (Object.prototype.toString.call(value) !== "[object Object]" || value instanceof Handle) {
    throw wrongType(path, "a plain object", value);
  }
  return Object.entries(value as object);
}

function itemsOf(value: unknown, path: string): unknown[] {
  if (Array.isArray(value)) return value;
  if (typeof value === "object" && value && "length" in value) {
    return Array.from(value as ArrayLike<unknown>);
  }
  throw wrongType(path, "an array", value);
}

function exactInteger(value: unknown, path: string): bigint {
  if (typeof value === "bigint") return value;
  if (Number.isSafeInteger(value)) return BigInt(value as number);
  throw wrongType(path, "a bigint or a safe integer", value);
}

function wrongType(path: string, expected: string, value: unknown): TypeError {
  const shown = inspect(value, { depth: 0, maxArrayLength: 3, maxStringLength: 30, compact: true });
  return new TypeError(`${path}: expected ${expected}, got ${shown}`);
}
