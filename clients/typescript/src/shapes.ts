// The generated messages as callers see them. request.ts and response.ts do the converting.

import type { Message } from "@bufbuild/protobuf";
import type { Duration, Timestamp } from "@bufbuild/protobuf/wkt";
import type { NumericArray } from "./elements.js";
import type { QuernError } from "./errors.js";
import type { Status } from "./gen/google/rpc/status_pb.js";
import type { Array as ArrayMessage } from "./gen/quern/v1/arrays_pb.js";
import type { File } from "./gen/quern/v1/common_pb.js";
import type { Handle } from "./handle.js";
import type { HandleField, IntegerField, OptionalIntegerField } from "./string-fields.js";

/** A message as a caller writes it, such as `Input<v1.StepRequest>`. Every field is optional. */
export type Input<M extends Message> = {
  [K in keyof M as Exclude<K, Hidden<M>>]?: InputValue<K, NonNullable<M[K]>> | undefined;
} & {
  [C in Cases<M> as C["case"]]?: InputValue<C["case"], C["value"]> | undefined;
};

/** A message as a caller gets it, such as `Output<v1.StepResponse>`. */
export type Output<M extends Message> = {
  [K in keyof M as Exclude<K, Hidden<M> | MayBeEmpty>]: OutputValue<K, NonNullable<M[K]>>;
} & {
  [K in keyof M as Extract<K, MayBeEmpty>]?: OutputValue<K, M[K]>;
} & {
  [C in Cases<M> as C["case"]]?: OutputValue<C["case"], C["value"]>;
};

type InputValue<Name, T> = T extends string
  ? InputString<Name>
  : T extends bigint
    ? bigint | number
    : T extends number | boolean | Uint8Array
      ? T
      : T extends Message
        ? InputMessage<T>
        : T extends (infer Item)[]
          ? ArrayLike<InputValue<Name, Item>> & object
          : Readonly<Record<string, InputValue<"", T[keyof T]>>>;

type InputString<Name> = Name extends IntegerField
  ? bigint | number | string
  : Name extends HandleField
    ? Handle | string
    : string;

type InputMessage<M extends Message> = M extends File
  ? string | Uint8Array | Handle
  : M extends ArrayMessage
    ? NumericArray | Handle | Input<M>
    : M extends Duration
      ? number
      : Input<M>;

type OutputValue<Name, T> = T extends string
  ? OutputString<Name>
  : T extends bigint | number | boolean | Uint8Array
    ? T
    : T extends Message
      ? OutputMessage<T>
      : T extends (infer Item)[]
        ? OutputValue<Name, Item>[]
        : Record<string, OutputValue<"", T[keyof T]>>;

type OutputString<Name> = Name extends IntegerField
  ? bigint
  : Name extends HandleField
    ? Handle
    : string;

type OutputMessage<M extends Message> = M extends File
  ? string | Uint8Array
  : M extends Duration
    ? number
    : M extends Timestamp
      ? Date
      : M extends Status
        ? QuernError
        : Output<M>;

type MayBeEmpty = HandleField | OptionalIntegerField;

type Hidden<M> = keyof Message | Oneofs<M>;

type Oneofs<M> = { [K in keyof M]-?: M[K] extends { case: unknown } ? K : never }[keyof M];

/** The fields of a message's oneofs, which stand beside its other fields as they do in JSON. */
type Cases<M> = Extract<M[Oneofs<M>], { case: string; value: unknown }>;
