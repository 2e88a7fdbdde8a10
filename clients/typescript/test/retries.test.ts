import assert from "node:assert/strict";
import { test } from "node:test";
import { QuernError } from "../src/errors.js";
import { Retries } from "../src/retries.js";
import { resolveSettings } from "../src/settings.js";

const OUTAGE = new QuernError("UNAVAILABLE", "gone");
const refusal = (retryDelayMs?: number) =>
  new QuernError("RESOURCE_EXHAUSTED", "no", { retryDelayMs });

function pauseAfter(error: unknown, retriesOutages: boolean, deadline = Infinity): Promise<void> {
  const { signal } = new AbortController();
  return new Retries(retriesOutages, { signal, deadline, retryMs: 60_000 }).pauseOrThrow(error);
}

test("an outage is retried only if that is allowed, and a refusal always", async () => {
  await pauseAfter(refusal(1), false);
  await pauseAfter(OUTAGE, true);
  await assert.rejects(pauseAfter(OUTAGE, false), OUTAGE);
});

test("there is no retry that cannot help", async () => {
  await assert.rejects(pauseAfter(refusal(), true));
  await assert.rejects(pauseAfter(refusal(61_000), false));
  await assert.rejects(pauseAfter(refusal(2000), false, Date.now() + 1000));
});

test("settings are trimmed or refused", () => {
  assert.equal(resolveSettings({}, { QUERN_TOKEN: "\uFEFFsecret \r\n" }).token, "secret");
  assert.throws(() => resolveSettings({ token: "analyst secret" }, {}), /no name before it/);
  assert.throws(() => resolveSettings({}, { QUERN_TLS: "ture" }), /must be 1 or 0/);
});
