import type { Env } from "../../../files/env.js";
import { RequestFailure } from "../../../model/failures.js";
import { fetchIn, type Fetch } from "../../../model/fetch.js";
import { TRANSFER_MS, type BatchApi } from "../../../model/protocols/batch-api.js";
import { messageBatches } from "../../../model/protocols/messages/batches.js";
import { openAiBatches } from "../../../model/protocols/openai/batches.js";
import type { Call, Outcome, Protocol } from "../../../model/protocols/protocol.js";
import { isForServer } from "../../../model/send.js";

export function openBatchApi(
  { route, fields }: Pick<Call, "route" | "fields">,
  env: Env,
  stop: AbortSignal | undefined,
): BatchApi {
  const fetch: Fetch = (url, { method, headers, body } = {}) =>
    fetchIn(env)(url, {
      method,
      headers: [...new Headers(headers)].filter(isForServer),
      body,
      signal: AbortSignal.any([AbortSignal.timeout(TRANSFER_MS), ...(stop ? [stop] : [])]),
    });
  return (route.quirks.protocol === "messages" ? messageBatches : openAiBatches)({ route, fields, fetch });
}

export function outcomeIn(body: unknown, protocol: Protocol): Outcome {
  const decoder = protocol.decoder(() => {});
  decoder.addWhole(body);
  const outcome = decoder.result();
  if (!outcome) throw new RequestFailure("transient", "its answer is not a model's reply");
  return outcome;
}
