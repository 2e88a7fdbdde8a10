// Sends batches of trees on one stream, and yields their answers in order.

import { create } from "@bufbuild/protobuf";
import { type Call, missingResponse } from "./call.js";
import type { Source } from "./channel.js";
import { errorFromStatus, type QuernError } from "./errors.js";
import {
  type ComputeLikelihoodRequest,
  ComputeLikelihoodRequestSchema,
  type ComputeLikelihoodResponse,
  ComputeLikelihoodResponseSchema,
  LikelihoodService,
  StreamLikelihoodsRequestSchema,
} from "./gen/quern/v1/likelihood_pb.js";
import { Request } from "./request.js";
import { readResponse } from "./response.js";
import type { Input, Output } from "./shapes.js";

interface Batch {
  request: Request<typeof ComputeLikelihoodRequestSchema>;
  finished: PromiseWithResolvers<void>;
}

export async function* streamLikelihoods(
  whole: Call,
  inputs: Source<Input<ComputeLikelihoodRequest>>,
): AsyncGenerator<Output<ComputeLikelihoodResponse> | QuernError, void> {
  const ending = new AbortController();
  const call = whole.with({ signal: AbortSignal.any([whole.limits.signal, ending.signal]) });
  const unanswered: Batch[] = [];

  async function* requests() {
    let lastLarge: Batch | undefined;
    for await (const input of inputs) {
      const request = new Request(call, ComputeLikelihoodRequestSchema, input);
      const batch: Batch = { request, finished: Promise.withResolvers() };
      unanswered.push(batch);
      if (request.hasLargeData) {
        // Uploads escape the stream's flow control, and would pile up on the daemon.
        await lastLarge?.finished.promise;
        lastLarge = batch;
        await request.uploadLargeData();
      }
      yield create(StreamLikelihoodsRequestSchema, { batch: request.message });
    }
  }

  try {
    const { streamLikelihoods } = LikelihoodService.method;
    for await (const { outcome } of call.exchange(streamLikelihoods, requests())) {
      await finish(unanswered.shift());
      if (outcome.case === undefined) throw missingResponse();
      yield outcome.case === "error"
        ? errorFromStatus(outcome.value)
        : readResponse(call, ComputeLikelihoodResponseSchema, outcome.value);
    }
    if (unanswered.length > 0) throw missingResponse();
  } finally {
    ending.abort();
    await Promise.all(unanswered.map(finish));
  }
}

async function finish(batch: Batch | undefined): Promise<void> {
  await batch?.request[Symbol.asyncDispose]();
  batch?.finished.resolve();
}
