import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { handling, listen } from "./listen.js";

const USAGE = { input: 1000, output: 100, isCut: false };

/** The text of a request's last message, in any protocol. */
export function questionIn({ messages, input }): string {
  const { content } = (messages ?? input).at(-1);
  return textOf(content);
}

function textOf(content): string {
  return typeof content === "string"
    ? content
    : content.map((part) => part.text ?? textOf(part.content ?? "")).join("");
}

const chatCall = ({ name, input }) => ({
  id: "call_1",
  type: "function",
  function: { name, arguments: JSON.stringify(input) },
});

const REPLIES = {
  "/v1/chat/completions": (text, model, usage = USAGE) => ({
    object: "chat.completion",
    model,
    choices: [
      text.name
        ? {
            index: 0,
            message: { role: "assistant", content: null, tool_calls: [chatCall(text)] },
            finish_reason: "tool_calls",
          }
        : {
            index: 0,
            message: { role: "assistant", content: text },
            finish_reason: usage.isCut ? "length" : "stop",
          },
    ],
    usage: { prompt_tokens: usage.input, completion_tokens: usage.output },
  }),
  "/v1/responses": (text, model, usage = USAGE) => ({
    object: "response",
    model,
    status: usage.isCut ? "incomplete" : "completed",
    output: [{ type: "message", role: "assistant", content: [{ type: "output_text", text }] }],
    usage: { input_tokens: usage.input, output_tokens: usage.output },
  }),
  "/v1/messages": (text, model, usage = USAGE) => ({
    type: "message",
    role: "assistant",
    model,
    content: [text.name ? { type: "tool_use", id: "toolu_1", ...text } : { type: "text", text }],
    stop_reason: usage.isCut ? "max_tokens" : text.name ? "tool_use" : "end_turn",
    usage: { input_tokens: usage.input, output_tokens: usage.output },
  }),
};

/** `outcome` is the reply's text, a tool call as `{ name, input }`, or `{ error: "expired" | "rejected" | "failed" }`. */
function anthropicResult({ id, body, outcome, usage }) {
  const type = outcome.error === "rejected" ? "invalid_request_error" : "api_error";
  const result = !outcome.error
    ? { type: "succeeded", message: REPLIES["/v1/messages"](outcome, body.model, usage) }
    : outcome.error === "expired"
      ? { type: "expired" }
      : {
          type: "errored",
          error: { type: "error", error: { type, message: outcome.message ?? outcome.error } },
        };
  return { custom_id: id, result };
}

function openAiResult({ id, url, body, outcome, usage }) {
  if (outcome.error === "expired")
    return { custom_id: id, response: null, error: { code: "batch_expired", message: "expired" } };
  const response = outcome.error
    ? {
        status_code: outcome.error === "rejected" ? 400 : 500,
        body: { error: { message: outcome.message ?? outcome.error } },
      }
    : { status_code: 200, body: REPLIES[url](outcome, body.model, usage) };
  return { custom_id: id, response, error: null };
}

/** OpenAI's and Anthropic's batch interfaces. Results come in reverse order, and lists in pages of two. */
export async function batchServer(context) {
  const files = new Map<string, string>();
  const deleted = new Set<string>();
  const jsonLines = (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join("");
  const self = {
    /** Those that were accepted. */
    batches: [],
    /** The questions of each. */
    sent: () => self.batches.map(({ items }) => items.map(({ body }) => questionIn(body)).toSorted()),
    /** The bodies of the requests that came in no batch. */
    singles: [],
    get singleCalls(): number {
      return self.singles.length;
    },
    hasEnded: true,
    /** OpenAI's files, by id. */
    files,
    /** The ids of the batches that were cancelled. Only the first request of each is answered. */
    cancelled: [],
    /** The tokens that a reply takes, unless its request has a lower cap. */
    length: (_question: string, _batch: number): number => USAGE.output,
    /** The highest cap that the model takes. */
    maxCap: Infinity,
    /** Gives the status with which to refuse one request. */
    refuses: (_method: string, _path: string): number | undefined => undefined,
    /** The most requests that OpenAI takes in a batch before its queue is full. */
    queueLimit: Infinity,
    /** Why OpenAI finds each batch invalid as a whole. */
    fault: undefined as string | undefined,
    answer: (question: string, _batch: number): unknown => `<${question}>`,
    /** Runs once a batch exists. If it returns true, the client gets no answer. */
    dropsAnswer: (): unknown => false,
    /** The status of every answer, if it is set. */
    refusal: undefined as number | undefined,
    env: {} as Record<string, string>,
  };

  function add(items, rest = {}) {
    const ids = items.map(({ id }) => id);
    if (new Set(ids).size < ids.length || !ids.every((id) => /^[\w-]{1,64}$/.test(id))) return undefined;
    if (items.some(({ body }) => body.stream || body.stream_options)) return undefined;
    for (const item of items) {
      const asked = [questionIn(item.body), self.batches.length] as const;
      const cap = item.body.max_tokens ?? item.body.max_completion_tokens ?? item.body.max_output_tokens;
      const length = self.length(...asked);
      item.usage = { ...USAGE, output: Math.min(length, cap ?? length), isCut: length > cap };
      item.outcome =
        cap > self.maxCap ? { error: "rejected", message: "max_tokens is too large" } : self.answer(...asked);
    }
    const batch = { id: `batch_${self.batches.length + 1}`, items, created: Date.now(), ...rest };
    self.batches.push(batch);
    return batch;
  }

  const atAnthropic = ({ id, items, created }) => ({
    id,
    type: "message_batch",
    created_at: new Date(created).toISOString(),
    processing_status: self.hasEnded ? "ended" : "in_progress",
    request_counts: { processing: 0, succeeded: items.length, errored: 0, canceled: 0, expired: 0 },
    results_url: self.hasEnded ? `${self.env["ANTHROPIC_BASE_URL"]}/v1/messages/batches/${id}/results` : null,
  });

  function atOpenAi({ id, items, created, metadata, file: input }) {
    const head = {
      id,
      object: "batch",
      created_at: Math.floor(created / 1000),
      metadata,
      input_file_id: input,
    };
    if (items.length > self.queueLimit)
      return {
        ...head,
        status: "failed",
        errors: { data: [{ code: "token_limit_exceeded", message: "Full" }] },
      };
    if (self.fault) return { ...head, status: "failed", errors: { data: [{ message: self.fault }] } };
    if (!self.hasEnded) return { ...head, status: "in_progress" };
    const file = (name, some) =>
      some.length === 0
        ? null
        : (deleted.has(name) || files.set(name, jsonLines(some.toReversed().map(openAiResult))), name);
    return {
      ...head,
      status: items.some(({ outcome }) => outcome.error === "expired") ? "expired" : "completed",
      output_file_id: file(
        `out_${id}`,
        items.filter(({ outcome }) => !outcome.error),
      ),
      error_file_id: file(
        `err_${id}`,
        items.filter(({ outcome }) => outcome.error),
      ),
    };
  }

  async function answerTo(request, bytes) {
    const { pathname: path, searchParams: query } = new URL(request.url, "http://server");
    const isAnthropic = path.startsWith("/v1/messages");
    const key = (isAnthropic && request.headers["x-api-key"]) || request.headers.authorization?.slice(7);
    if (key !== "mock-key-for-batches") return 401;
    const refusal = self.refusal ?? self.refuses(request.method, path);
    if (refusal) return refusal;
    const show = isAnthropic ? atAnthropic : atOpenAi;
    if (path in REPLIES) {
      const body = JSON.parse(bytes);
      self.singles.push(body);
      const asked = [questionIn(body), self.batches.length] as const;
      return REPLIES[path](self.answer(...asked), body.model, { ...USAGE, output: self.length(...asked) });
    }
    if (path === "/v1/files") {
      const form = await new Response(bytes, { headers: request.headers }).formData();
      const file = form.get("file") as File;
      if (form.get("purpose") !== "batch" || !file.name.endsWith(".jsonl")) return 400;
      const id = `file_${files.size + deleted.size}`;
      files.set(id, await file.text());
      return { id, object: "file" };
    }
    if (request.method === "DELETE") {
      const id = path.split("/")[3];
      return path.startsWith("/v1/files/") && files.delete(id)
        ? (deleted.add(id), { id, deleted: true })
        : 404;
    }
    if (path.endsWith("/content")) return files.get(path.split("/")[3]) ?? 404;
    if (path.endsWith("/batches") && request.method === "GET") {
      const all = self.batches.toReversed();
      const rest = all.slice(
        all.findIndex(({ id }) => id === query.get(isAnthropic ? "after_id" : "after")) + 1,
      );
      const data = rest.slice(0, 2).map((batch) => show(batch));
      return { data, has_more: rest.length > 2, first_id: data[0]?.id, last_id: data.at(-1)?.id };
    }
    if (path.endsWith("/batches")) {
      const {
        requests,
        input_file_id: file,
        endpoint,
        completion_window: window,
        metadata,
      } = JSON.parse(bytes);
      const lines =
        requests ??
        files
          .get(file)!
          .trimEnd()
          .split("\n")
          .map((line) => JSON.parse(line));
      if (
        !isAnthropic &&
        (window !== "24h" || lines.some(({ url, method }) => url !== endpoint || method !== "POST"))
      )
        return 400;
      const items = lines.map(({ custom_id: id, url, body, params }) => ({ id, url, body: body ?? params }));
      const batch = add(items, { metadata, file });
      return !batch ? 400 : (await self.dropsAnswer()) ? undefined : show(batch);
    }
    const batch = self.batches.find(({ id }) => path.split("/").includes(id));
    if (!batch) return 404;
    if (path.endsWith("/cancel") && request.method === "POST") {
      if (self.hasEnded) return 400;
      self.cancelled.push(batch.id);
      for (const item of batch.items.slice(1)) item.outcome = { error: "expired" };
    }
    return path.endsWith("/results") ? jsonLines(batch.items.toReversed().map(anthropicResult)) : show(batch);
  }

  const host = await listen(
    context,
    createServer(
      handling(async (request, response) => {
        const answer = await answerTo(request, await buffer(request));
        if (answer === undefined) return void response.destroy();
        const isError = typeof answer === "number";
        response.writeHead(isError ? answer : 200, { "content-type": "application/json" });
        response.end(
          typeof answer === "string"
            ? answer
            : JSON.stringify(isError ? { error: { message: "Refused" } } : answer),
        );
      }),
    ),
  );
  self.env = {
    OPENAI_BASE_URL: `http://${host}/v1`,
    OPENAI_API_KEY: "mock-key-for-batches",
    ANTHROPIC_BASE_URL: `http://${host}`,
    ANTHROPIC_API_KEY: "mock-key-for-batches",
  };
  return self;
}
