// Converts a response message to a plain object, and downloads its files.

import { constants, isUtf8 } from "node:buffer";
import { type DescField, type DescMessage, isMessage, type MessageShape } from "@bufbuild/protobuf";
import { type ReflectMessage, reflect } from "@bufbuild/protobuf/reflect";
import {
  DurationSchema,
  FeatureSet_FieldPresence,
  TimestampSchema,
  timestampDate,
} from "@bufbuild/protobuf/wkt";
import type { Call } from "./call.js";
import { toMilliseconds } from "./durations.js";
import { errorFromStatus } from "./errors.js";
import { StatusSchema } from "./gen/google/rpc/status_pb.js";
import { FileSchema } from "./gen/quern/v1/common_pb.js";
import type { Handle } from "./handle.js";
import type { Output } from "./shapes.js";
import { stringKindOf } from "./string-fields.js";
import { download } from "./transfers.js";

/** Converts a message for the caller, who then owns its handles. Its files are collected. */
export async function readResponse<Schema extends DescMessage>(
  call: Call,
  schema: Schema,
  message: MessageShape<Schema>,
): Promise<Output<MessageShape<Schema>>> {
  const reader = new Reader(call);
  const output = reader.fields(reflect(schema, message));
  await reader.collectFiles();
  return output as Output<MessageShape<Schema>>;
}

class Reader {
  readonly #call: Call;
  readonly #handles: Handle[] = [];
  readonly #files: { handle: Handle; holder: Record<string, unknown>; key: string }[] = [];

  constructor(call: Call) {
    this.#call = call;
  }

  fields(message: ReflectMessage): Record<string, unknown> {
    const output: Record<string, unknown> = {};
    for (const field of message.fields) {
      if (isAbsent(message, field)) continue;
      const value = this.#field(message, field);
      output[field.localName] = value;
      // A response's file is always a field of its own, never an item of a list or a map.
      if (field.message === FileSchema && value === this.#handles.at(-1)) {
        this.#files.push({ handle: value as Handle, holder: output, key: field.localName });
      }
    }
    return output;
  }

  async collectFiles(): Promise<void> {
    try {
      for (const { handle, holder, key } of this.#files) {
        const bytes = (await download(this.#call, handle.name, Uint8Array)) as Uint8Array;
        // Packed doubles can be valid UTF-8 by chance.
        holder[key] = key === "doubles" ? bytes : textOrBytes(bytes);
        await handle.free();
      }
    } catch (error) {
      await Promise.all(this.#handles.map((handle) => handle.free()));
      throw error;
    }
  }

  #field(message: ReflectMessage, field: DescField): unknown {
    switch (field.fieldKind) {
      case "list":
        return Array.from(message.get(field), (item) => this.#value(field, item));
      case "map":
        return Object.fromEntries(
          Array.from(message.get(field), ([key, item]) => [key, this.#value(field, item)]),
        );
      default:
        return this.#value(field, message.get(field));
    }
  }

  #value(field: DescField, value: unknown): unknown {
    if (field.message) return this.#message(value as ReflectMessage);
    switch (stringKindOf(field)) {
      case "integer":
        return BigInt(value as string);
      case "handle":
        return this.#adopt(value as string);
      default:
        return value;
    }
  }

  #message(reflected: ReflectMessage): unknown {
    const { message } = reflected;
    if (isMessage(message, DurationSchema)) return toMilliseconds(message);
    if (isMessage(message, TimestampSchema)) return timestampDate(message);
    if (isMessage(message, StatusSchema)) return errorFromStatus(message);
    if (isMessage(message, FileSchema)) {
      const { source } = message;
      return source.case === "handle" ? this.#adopt(source.value) : (source.value ?? "");
    }
    return this.fields(reflected);
  }

  #adopt(name: string): Handle {
    const handle = this.#call.connection.handles.adopt(name);
    this.#handles.push(handle);
    return handle;
  }
}

/** Lists, maps, numbers and text have an empty value. Large integers and handles do not. */
function isAbsent(message: ReflectMessage, field: DescField): boolean {
  if (field.fieldKind === "list" || field.fieldKind === "map" || message.isSet(field)) return false;
  const kind = stringKindOf(field);
  return (
    field.presence !== FeatureSet_FieldPresence.IMPLICIT || kind === "integer" || kind === "handle"
  );
}

function textOrBytes(bytes: Uint8Array): string | Uint8Array {
  const isText = bytes.length <= constants.MAX_STRING_LENGTH && isUtf8(bytes);
  return isText ? new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes) : bytes;
}
