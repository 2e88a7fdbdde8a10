import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Client, ColumnFormat, JobState } from "../src/index.js";
import { Daemon } from "./daemon.js";

const ENDLESS = { start: 2n ** 71n, end: 2n ** 72n };

const daemon = await new Daemon().start();
const quern = new Client({ server: daemon.server });
after(async () => {
  await quern.close();
  await daemon[Symbol.asyncDispose]();
});

test("every element type comes back as it went", async () => {
  for (const array of [
    new Float64Array(),
    Float32Array.of(9, -0, Number.NaN).subarray(1),
    Int32Array.from({ length: 1_000_003 }, (_, i) => -i),
    Uint32Array.of(2 ** 32 - 1),
    BigInt64Array.of(-(2n ** 63n)),
    BigUint64Array.of(2n ** 64n - 1n),
    Uint8Array.of(0, 255),
  ]) {
    await using handle = await quern.upload(array);
    assert.deepEqual(await quern.download(handle), array);
  }
});

test("integers are exact or refused", async () => {
  const inputs = { x: BigUint64Array.of(2n ** 64n - 1n, 7n) };
  const { arrays } = await quern.runSteps({ inputs, steps: ["y = sort(x)"] });
  assert.deepEqual(arrays.y?.integers, [7n, 2n ** 64n - 1n]);
  await assert.rejects(quern.traceTrajectory({ n: 2 ** 53 }), /request\.n: expected a bigint/);
});

test("a misspelt field is refused", async () => {
  // @ts-expect-error
  await assert.rejects(quern.step({ generation: 1 }), /has no field "generation"/);
});

test("a result can be sent back", async () => {
  const parts = [
    { start: 500, end: 9000 },
    { start: 1, end: 500 },
  ];
  const verifications = await Promise.all(parts.map((part) => quern.verify(part)));
  const { verification } = await quern.mergeRanges({ verifications });
  assert.equal(verification?.checksum, (await quern.verify({ start: 1, end: 9000 })).checksum);
});

test("columns that together pass a message go ahead, and come back as bytes", async () => {
  const doubles = new Uint8Array(new Float64Array(1_000_000).fill(2).buffer);
  const { results } = await quern.evaluate({
    table: { columns: Array(9).fill({ packed: { doubles } }) },
    formulas: ["Z2=I2"],
    outputFormat: ColumnFormat.PACKED,
  });
  assert.equal(Buffer.compare(results[0]?.packed?.doubles as Uint8Array, doubles), 0);
});

test("a forgotten handle is freed, and a released one is not", async () => {
  const released = (await quern.upload("one")).release();
  const forgotten = await quern.upload("two").then(({ name }) => name);
  await assert.rejects(
    async () => {
      while (await quern.download(forgotten)) globalThis.gc?.();
    },
    { reason: "UNKNOWN_HANDLE" },
  );
  assert.equal((await quern.download(released)).length, 3);
});

test("closing a client frees its handles", async () => {
  const other = new Client({ server: daemon.server });
  const board = (await other.step({ pattern: "3o!", keepBoard: true })).boardHandle;
  await other.close();
  await assert.rejects(quern.step({ boardHandle: board?.name }), { reason: "UNKNOWN_HANDLE" });
});

test("a signal cancels foreground work", async () => {
  const controller = new AbortController();
  const options = { signal: controller.signal, onProgress: () => controller.abort() };
  await assert.rejects(quern.scan(ENDLESS, options), { name: "AbortError" });
});

test("waiting outlasts a killed daemon", async () => {
  await using mortal = await new Daemon().start();
  await using client = new Client({ server: mortal.server });
  const job = await client.submitJob("scan", ENDLESS);
  let report = Promise.withResolvers<void>();
  const ended = assert.rejects(job.wait({ onProgress: () => report.resolve() }), {
    code: "CANCELLED",
  });
  await report.promise;
  await mortal.kill();
  await mortal.start();
  report = Promise.withResolvers();
  await report.promise;
  assert.equal((await job.cancel()).state, JobState.CANCELLED);
  await ended;

  const listed = await Array.fromAsync(client.listJobs({ filter: "done = true" }));
  assert.deepEqual(
    listed.map(({ name }) => name),
    [job.name],
  );
  await job.delete();
  await assert.rejects(job.refresh(), { reason: "UNKNOWN_JOB" });
});
