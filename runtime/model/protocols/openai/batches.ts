/** OpenAI's Batch API: a file of requests is uploaded, and the replies come in up to two files. */

import type { Batch } from "openai/resources/batches";
import type { Value } from "../../../core/index.js";
import { RequestFailure } from "../../failures.js";
import {
  batchesSince,
  forWholeBatch,
  itemId,
  jsonLinesOf,
  jsonOf,
  QueueFull,
  unanswered,
  urlWithin,
  type BatchApi,
  type ItemResult,
  type Submission,
} from "../batch-api.js";
import { serverFailure } from "../errors.js";
import type { Call } from "../protocol.js";
import { baseUrl, headersFor } from "./access.js";
import { sharedClient } from "./client.js";

const ENDED: readonly Batch["status"][] = ["completed", "expired", "cancelled", "failed"];

interface ResultLine {
  custom_id: string;
  response?: { status_code: number; body: Value } | null;
  error?: { code?: string; message?: string } | null;
}

export function openAiBatches({ route, fields, fetch }: Omit<Call, "body">): BatchApi {
  const endpoint = route.quirks.protocol === "responses" ? "/v1/responses" : "/v1/chat/completions";
  const at = (path: string, query?: Record<string, string | undefined>): string =>
    urlWithin(baseUrl(route), path, query);
  const options = {
    headers: { authorization: null, ...headersFor(route, fields) },
    fetchOptions: { fetch } as object,
  };
  const get = (url: string): Promise<Response> => sharedClient().get(url, options).asResponse();
  const post = (path: string, body?: object): Promise<{ id: string }> =>
    jsonOf(
      sharedClient()
        .post(at(path), { ...options, body })
        .asResponse(),
    );
  const batchOf = (id: string): Promise<Batch> => jsonOf(get(at(`batches/${encodeURIComponent(id)}`)));
  const deleteFile = (id: string): Promise<unknown> =>
    jsonOf(
      sharedClient()
        .delete(at(`files/${encodeURIComponent(id)}`), options)
        .asResponse(),
    );

  async function* resultsOf(batch: Batch, submission: Submission): AsyncGenerator<ItemResult> {
    if (batch.status === "failed") yield* invalidLines(batch, submission);
    for (const file of [batch.output_file_id, batch.error_file_id]) {
      if (!file) continue;
      const content = await get(at(`files/${encodeURIComponent(file)}/content`));
      for await (const line of jsonLinesOf<ResultLine>(content)) yield resultIn(line);
    }
  }

  return {
    maxRequests: 50_000,
    maxBytes: 200e6,
    line: (id, body) =>
      JSON.stringify({
        custom_id: id,
        method: "POST",
        url: endpoint,
        body: { ...body, stream: undefined, stream_options: undefined },
      }),
    async submit(token, lines) {
      const form = new FormData();
      form.set("purpose", "batch");
      form.set("file", new Blob(lines.flatMap((line) => [line, "\n"])), `${token}.jsonl`);
      const { id: file } = await post("files", form);
      const batch = { input_file_id: file, endpoint, completion_window: "24h", metadata: { spexc: token } };
      try {
        return (await post("batches", batch)).id;
      } catch (error) {
        // After any other failure the batch may exist, and need its file.
        if (error instanceof RequestFailure && error.kind !== "transient")
          await deleteFile(file).catch(() => {});
        throw error;
      }
    },
    async find({ token, date }) {
      const batches = await batchesSince<Batch>(
        date,
        (after) => jsonOf(get(at("batches", { limit: "100", after }))),
        (batch) => batch.created_at * 1000,
      );
      return batches.filter(({ metadata }) => metadata?.["spexc"] === token).map(({ id }) => id);
    },
    async results(id, submission) {
      const batch = await batchOf(id);
      return ENDED.includes(batch.status) ? resultsOf(batch, submission) : undefined;
    },
    cancel: (id) => post(`batches/${encodeURIComponent(id)}/cancel`),
    async remove(id) {
      const { input_file_id: input, output_file_id: output, error_file_id: errors } = await batchOf(id);
      for (const file of [input, output, errors]) if (file) await deleteFile(file);
    },
  };
}

function resultIn({ custom_id: id, response, error }: ResultLine): ItemResult {
  if (!response) return { id, failure: unanswered(error?.message ?? error?.code ?? "no reason given") };
  const { status_code: status, body } = response;
  return status === 200 ? { id, body } : { id, failure: serverFailure(body, status) };
}

/** A batch fails only before any of it is run, for a fault in some lines or in the whole. */
function* invalidLines({ errors }: Batch, { token, size }: Submission): Generator<ItemResult> {
  for (const { code = "", line, message = code, param } of errors?.data ?? []) {
    if (code === "token_limit_exceeded") throw new QueueFull(message);
    const failure = serverFailure({ error: { code, message, param: param ?? null } }, 400);
    if (line) yield { id: itemId(token, line - 1), failure };
    else
      for (let index = 0; index < size; index += 1)
        yield { id: itemId(token, index), failure: forWholeBatch(failure) };
  }
}
