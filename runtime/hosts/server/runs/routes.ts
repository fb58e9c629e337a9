import { Hono, type Context } from "hono";
import * as z from "zod/mini";
import type { Value } from "../../../core/index.js";
import { unpackValue } from "../../../journal/values.js";
import { Problem, queryNumber, readBody, sendValue } from "../http.js";
import { followRun } from "./events.js";
import type { Runs } from "./index.js";
import { isActive, STATUSES, viewOf, type RunRecord } from "./record.js";

export const LONGEST_WAIT_SECONDS = 600;
export const LONGEST_PAGE = 1000;

const LIMIT = z.optional(z.number().check(z.nonnegative()));
const START = z.strictObject({ inputs: z.optional(z.record(z.string(), z.custom<Value>())) });
export const ANSWER = z.strictObject({ id: z.optional(z.string()), text: z.string() });
export const RESUME = z.strictObject({
  budget: z.optional(z.strictObject({ usd: LIMIT, tokens: LIMIT, calls: LIMIT, time: LIMIT })),
});

export function runRoutes(runs: Runs): Hono {
  /** Performs the action, and returns the run after the request's `wait`. A bad `wait` is refused before the action. */
  const after = async (context: Context, act: () => Promise<string> | string): Promise<RunRecord> => {
    const seconds = queryNumber(context, "wait", LONGEST_WAIT_SECONDS);
    const id = await act();
    const patience = new AbortController();
    const timer = seconds ? setTimeout(() => patience.abort(), seconds * 1000) : void patience.abort();
    context.req.raw.signal.addEventListener("abort", () => patience.abort());
    return await runs.stopped(id, patience.signal).finally(() => clearTimeout(timer));
  };
  const acting =
    (act: (id: string, context: Context) => Promise<void> | void) =>
    async (context: Context): Promise<Response> => {
      const id = context.req.param("id") ?? "";
      return sendValue(context, viewOf(await after(context, async () => (await act(id, context), id))));
    };

  const app = new Hono();
  app
    .get("/workflows", (context) =>
      sendValue(
        context,
        [...runs.workflows.values()].map(({ name, description, inputs, result }) => ({
          name,
          description,
          inputs,
          result,
        })),
      ),
    )
    .post("/workflows/:name/runs", async (context) => {
      const { inputs = {} } = await readBody(context, START);
      const key = context.req.header("idempotency-key") || undefined;
      let isNew = false;
      const run = await after(context, async () => {
        const started = await runs.start(context.req.param("name"), { inputs, key });
        isNew = started.isNew;
        return started.id;
      });
      context.header("Location", `/v1/runs/${run.id}`);
      return sendValue(context, viewOf(run), isNew ? 201 : 200);
    })
    .get("/runs", (context) => sendValue(context, listRuns(context, runs)))
    .get(
      "/runs/:id",
      acting(() => {}),
    )
    .get("/runs/:id/events", (context) => followRun(context, runs, context.req.param("id")))
    .get("/runs/:id/result", async (context) => {
      const run = await after(context, () => context.req.param("id"));
      if (run.status === "done") return sendValue(context, unpackValue(run.result ?? null));
      throw new Problem(
        409,
        `the run is ${run.status}${isActive(run) || !run.message ? "" : `: ${run.message}`}`,
      );
    })
    .post(
      "/runs/:id/answer",
      acting(async (id, context) => await runs.answer(id, await readBody(context, ANSWER))),
    )
    .post(
      "/runs/:id/resume",
      acting(async (id, context) => await runs.resume(id, (await readBody(context, RESUME)).budget)),
    )
    .post(
      "/runs/:id/cancel",
      acting((id) => runs.cancel(id)),
    )
    .delete(
      "/runs/:id",
      async (context) => (await runs.remove(context.req.param("id")), context.body(null, 204)),
    );
  return app;
}

/** Newest first. `before` names the last run of the page before. */
function listRuns(context: Context, { registry }: Runs): Value {
  const { status, workflow, before } = context.req.query();
  if (status !== undefined && !STATUSES.some((each) => each === status))
    throw new Problem(422, `\`status\` must be one of ${STATUSES.join(", ")}`);
  const all = registry.all.toReversed();
  const last = before === undefined ? undefined : registry.summary(before).id;
  return all
    .slice(all.findIndex(({ id }) => id === last) + 1)
    .filter((run) => run.status === (status ?? run.status) && run.workflow === (workflow ?? run.workflow))
    .slice(0, queryNumber(context, "limit", LONGEST_PAGE) ?? 100)
    .map(({ id, workflow, status, createdAt }) => ({ id, workflow, status, createdAt }));
}
