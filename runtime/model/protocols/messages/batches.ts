/** Anthropic's Message Batches. */

import type {
  MessageBatch,
  MessageBatchIndividualResponse,
} from "@anthropic-ai/sdk/resources/messages/batches";
import {
  batchesSince,
  CLOCK_SKEW_MS,
  jsonLinesOf,
  jsonOf,
  TRANSFER_MS,
  unanswered,
  urlWithin,
  type BatchApi,
  type ItemResult,
} from "../batch-api.js";
import { serverFailure } from "../errors.js";
import type { Call } from "../protocol.js";
import { messagesHeaders, messagesUrl, sharedClient } from "./client.js";

/** The status with which a single request would have failed. Any other error is the server's. */
const STATUS_OF_TYPE: Readonly<Record<string, number>> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  rate_limit_error: 429,
};

export function messageBatches({ route, fields, fetch }: Omit<Call, "body">): BatchApi {
  const at = (path: string, query?: Record<string, string | undefined>): string =>
    urlWithin(messagesUrl(route), `batches${path}`, query);
  const options = { headers: messagesHeaders(route, fields), fetchOptions: { fetch } as object };
  const get = (url: string): Promise<Response> => sharedClient().get(url, options).asResponse();

  return {
    maxRequests: 100_000,
    maxBytes: 255e6,
    line: (id, body) => JSON.stringify({ custom_id: id, params: { ...body, stream: undefined } }),
    async submit(_token, lines) {
      const body = `{"requests":[${lines.join(",")}]}`;
      const response = sharedClient().post(at(""), { ...options, body });
      return (await jsonOf<MessageBatch>(response.asResponse())).id;
    },
    /** A batch has no label, so only its results show whose it is. */
    async find({ date, size }) {
      const batches = await batchesSince<MessageBatch>(
        date,
        (after) => jsonOf(get(at("", { limit: "100", after_id: after }))),
        (batch) => Date.parse(batch.created_at),
      );
      // Each candidate is waited for, and a busy account always has a newer one under way.
      const latest = Date.parse(date) + TRANSFER_MS + CLOCK_SKEW_MS;
      return batches
        .filter((batch) => sizeOf(batch) === size && Date.parse(batch.created_at) <= latest)
        .map(({ id }) => id);
    },
    cancel: (id) =>
      jsonOf(
        sharedClient()
          .post(at(`/${encodeURIComponent(id)}/cancel`), options)
          .asResponse(),
      ),
    async results(id) {
      const path = `/${encodeURIComponent(id)}`;
      const batch = await jsonOf<MessageBatch>(get(at(path)));
      // The batch's `results_url` could take the key to another address.
      return batch.processing_status === "ended" ? resultsIn(await get(at(`${path}/results`))) : undefined;
    },
  };
}

function sizeOf({ request_counts: counts }: MessageBatch): number {
  return counts.processing + counts.succeeded + counts.errored + counts.canceled + counts.expired;
}

async function* resultsIn(response: Response): AsyncGenerator<ItemResult> {
  for await (const { custom_id: id, result } of jsonLinesOf<MessageBatchIndividualResponse>(response)) {
    if (result.type === "succeeded") yield { id, body: result.message };
    else if (result.type !== "errored") yield { id, failure: unanswered(result.type) };
    else {
      const { type, message } = result.error.error;
      yield { id, failure: serverFailure({ error: { type, message } }, STATUS_OF_TYPE[type] ?? 500) };
    }
  }
}
