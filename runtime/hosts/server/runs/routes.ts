import { Hono, type Context } from "hono";
import * as z from "zod/mini";
import type { Value } from "../../../core/index.js";
import { unpackValue } from "../../../journal/values.js";
import { Problem, queryNumber, readBody, sendValue } from "../http.js";
import type { ServedWorkflow } from "../served.js";
import { followRun } from "./events.js";
import { isForm, readForm, sendFile } from "./files.js";
import type { Runs } from "./index.js";
import { isActive, noSuchRun, STATUSES, viewOf, type RunRecord } from "./record.js";

export const MAX_WAIT_SECONDS = 600;
export const MAX_PAGE_SIZE = 1000;

const LIMIT = z.optional(z.number().check(z.nonnegative()));
const START = z.strictObject({ inputs: z.optional(z.record(z.string(), z.custom<Value>())) });
export const ANSWER = z.strictObject({ id: z.optional(z.string()), text: z.string() });
export const RESUME = z.strictObject({
  budget: z.optional(z.strictObject({ usd: LIMIT, tokens: LIMIT, calls: LIMIT, time: LIMIT })),
  retryFailed: z.optional(z.boolean()),
});

export function runRoutes(runs: Runs): Hono {
  /** Performs the action, and returns its run after the request's `wait`. A bad `wait` is refused before the action. */
  const after = async (context: Context, act?: () => Promise<string | void>): Promise<RunRecord> => {
    const seconds = queryNumber(context, "wait", MAX_WAIT_SECONDS);
    const id = (await act?.()) ?? context.req.param("id") ?? "";
    const waiting = new AbortController();
    const timer = seconds ? setTimeout(() => waiting.abort(), seconds * 1000) : void waiting.abort();
    context.req.raw.signal.addEventListener("abort", () => waiting.abort());
    return await runs.stopped(id, waiting.signal).finally(() => clearTimeout(timer));
  };
  const show = async (context: Context, act?: () => Promise<void>): Promise<Response> =>
    sendValue(context, viewOf(await after(context, act)));

  const app = new Hono();
  app.get("/workflows", (context) => sendValue(context, [...runs.workflows.values()].map(descriptionOf)));
  app.post("/workflows/:name/runs", async (context) => {
    const { inputs = {}, ...uploads } = await (isForm(context)
      ? readForm(context)
      : readBody(context, START));
    const key = context.req.header("idempotency-key") || undefined;
    let isNew = false;
    const run = await after(context, async () => {
      const started = await runs.start(context.req.param("name"), { inputs, key, ...uploads });
      isNew = started.isNew;
      return started.id;
    });
    context.header("Location", `/v1/runs/${run.id}`);
    return sendValue(context, viewOf(run), isNew ? 201 : 200);
  });
  app.get("/runs", async (context) => sendValue(context, await listRuns(context, runs)));
  app.get("/runs/:id", (context) => show(context));
  app.get("/runs/:id/events", (context) => followRun(context, runs, context.req.param("id")));
  app.get("/runs/:id/result", async (context) => {
    const run = await after(context);
    if (run.status === "done") return sendValue(context, unpackValue(run.result ?? null));
    const reason = isActive(run) || !run.message ? "" : `: ${run.message}`;
    throw new Problem(409, `the run is ${run.status}${reason}`);
  });
  app.get("/runs/:id/files/:digest", async (context) =>
    sendFile(context, runs.records, await after(context)),
  );
  app.post("/runs/:id/answer", (context) =>
    show(context, async () => runs.answer(context.req.param("id"), await readBody(context, ANSWER))),
  );
  app.post("/runs/:id/events/:name", (context) =>
    show(context, async () => {
      const { id, name } = context.req.param();
      const key = context.req.header("idempotency-key") || undefined;
      await runs.send(id, { name, payload: await readBody(context, z.custom<Value>()), key });
    }),
  );
  app.post("/runs/:id/resume", (context) =>
    show(context, async () => runs.resume(context.req.param("id"), await readBody(context, RESUME))),
  );
  app.post("/runs/:id/cancel", (context) => show(context, () => runs.cancel(context.req.param("id"))));
  app.delete("/runs/:id", async (context) => {
    await runs.remove(context.req.param("id"));
    return context.body(null, 204);
  });
  return app;
}

function descriptionOf({ name, description, inputs, result }: ServedWorkflow): Value {
  return { name, description, inputs, result };
}

/** Newest first. `before` names the last run of the page before. */
async function listRuns(context: Context, runs: Runs): Promise<Value> {
  const { status, workflow, before } = context.req.query();
  if (status !== undefined && !STATUSES.some((each) => each === status))
    throw new Problem(422, `\`status\` must be one of ${STATUSES.join(", ")}`);
  const all = (await runs.list()).toReversed();
  const last = all.findIndex(({ id }) => id === before);
  if (before !== undefined && last < 0) noSuchRun(before);
  return all
    .slice(last + 1)
    .filter((run) => run.status === (status ?? run.status) && run.workflow === (workflow ?? run.workflow))
    .slice(0, queryNumber(context, "limit", MAX_PAGE_SIZE) ?? 100)
    .map(({ id, workflow, status, createdAt }) => ({ id, workflow, status, createdAt }));
}
