import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { createRegistry, fromJsonString } from "@bufbuild/protobuf";
import { file_grpc_health_v1_health } from "../src/gen/grpc/health/v1/health_pb.js";
import { file_quern_v1_data } from "../src/gen/quern/v1/data_pb.js";
import { file_quern_v1_devices } from "../src/gen/quern/v1/devices_pb.js";
import { file_quern_v1_jobs } from "../src/gen/quern/v1/jobs_pb.js";
import { file_quern_v1_likelihood_session } from "../src/gen/quern/v1/likelihood_session_pb.js";
import { isIdempotent } from "../src/idempotency.js";

const registry = createRegistry(
  file_grpc_health_v1_health,
  file_quern_v1_data,
  file_quern_v1_devices,
  file_quern_v1_likelihood_session,
  file_quern_v1_jobs,
  ...file_quern_v1_jobs.dependencies,
);

test("idempotency agrees with the cases that all clients share", () => {
  const text = readFileSync("../../tests/clients/idempotency.txt", "utf8");
  const cases = [...text.matchAll(/^(yes|no) +(\S+) (.*)$/gm)];
  assert.notEqual(cases.length, 0);
  for (const [line, answer, typeName = "", json = ""] of cases) {
    const schema = registry.getMessage(typeName);
    assert.ok(schema, line);
    assert.equal(isIdempotent(schema, fromJsonString(schema, json)), answer === "yes", line);
  }
});
