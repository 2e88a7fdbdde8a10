// Reads from the descriptors what proto/quern/v1/idempotency.proto lets a method declare.

import {
  type DescField,
  type DescMessage,
  getOption,
  hasOption,
  type Message,
} from "@bufbuild/protobuf";
import { type ReflectMessage, reflect } from "@bufbuild/protobuf/reflect";
import { MethodOptions_IdempotencyLevel } from "@bufbuild/protobuf/wkt";
import {
  type FieldCondition,
  file_quern_v1_idempotency,
  type IdempotencyRule,
  idempotent,
  idempotent_imported_methods,
} from "./gen/quern/v1/idempotency_pb.js";
import { WorkSchema } from "./gen/quern/v1/jobs_pb.js";

/**
 * Whether a request may be sent again when the daemon may already have carried it out. It may not
 * unless its method says so.
 */
export function isIdempotent(schema: DescMessage, request: Message): boolean {
  return allows(reflect(schema, request));
}

function allows(request: ReflectMessage): boolean {
  if (request.desc === WorkSchema) {
    return holdsIdempotent(
      request,
      request.fields.find((field) => request.isSet(field)),
    );
  }
  // A request is declared in the same file as its service.
  const methods = request.desc.file.services.flatMap((service) => service.methods);
  const method = methods.find(({ input }) => input === request.desc);
  if (!method) return false;
  if (hasOption(method, idempotent)) return follows(request, getOption(method, idempotent));
  return (
    method.idempotency !== MethodOptions_IdempotencyLevel.IDEMPOTENCY_UNKNOWN ||
    getOption(file_quern_v1_idempotency, idempotent_imported_methods).includes(
      `${method.parent.typeName}.${method.name}`,
    )
  );
}

function follows(request: ReflectMessage, { unless, ifSet, sameAs }: IdempotencyRule): boolean {
  return (
    !unless.some((condition) => meets(request, condition)) &&
    (!ifSet || request.isSet(fieldNamed(request, ifSet))) &&
    (!sameAs || holdsIdempotent(request, fieldNamed(request, sameAs)))
  );
}

function meets(request: ReflectMessage, condition: FieldCondition): boolean {
  const field = fieldNamed(request, condition.field);
  if (!condition.value) return request.isSet(field);
  return field.enum?.value[request.get(field) as number]?.name === condition.value;
}

function holdsIdempotent(holder: ReflectMessage, field: DescField | undefined): boolean {
  return field?.fieldKind === "message" && allows(holder.get(field));
}

function fieldNamed(request: ReflectMessage, name: string): DescField {
  const field = request.fields.find((each) => each.name === name);
  if (!field) throw new TypeError(`${request.desc.typeName} has no field "${name}"`);
  return field;
}
