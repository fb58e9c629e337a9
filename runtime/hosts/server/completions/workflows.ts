import { readRunIfAny } from "../../../journal/reader.js";
import { hasActed } from "../../../journal/side-effects.js";
import { unpackValue } from "../../../journal/values.js";
import { answerText } from "../../streaming/answers.js";
import { Problem } from "../http.js";
import { runIdOf, type Runs } from "../runs/index.js";
import { isActive, type RunRecord } from "../runs/record.js";
import type { ServedWorkflow } from "../served.js";
import { Unanswered, type Answer, type Exchange } from "./answer.js";
import { withoutBookmarks } from "./bookmarks.js";
import type { Completion } from "./request.js";

/** A client is kept waiting for a run that sleeps no longer than this. */
const LONGEST_SLEEP_MS = 60_000;

/** Why a chat cannot call the workflow, if it cannot. */
export function obstacleIn({ inputs: { properties, required } }: ServedWorkflow): string | undefined {
  const { message } = properties;
  if (!message || (message["type"] ?? "string") !== "string") return "it has no text input `message`";
  const other = required.find((name) => name !== "message" && name !== "history");
  return other === undefined ? undefined : `it needs the input \`${other}\``;
}

/** Each message starts a run. None answers a run's question, since whoever chats may not be who should decide. */
export async function askWorkflow(
  runs: Runs,
  workflow: ServedWorkflow,
  request: Completion,
  exchange: Exchange,
): Promise<Answer> {
  const obstacle = obstacleIn(workflow);
  if (obstacle) throw new Problem(400, `the workflow ${workflow.name} cannot be a model, since ${obstacle}`);
  const history = request.history.map(({ role, content }) => ({ role, content: withoutBookmarks(content) }));
  const inputs = {
    message: withoutBookmarks(request.message),
    ...("history" in workflow.inputs.properties && { history }),
  };
  const { name, bundle } = workflow;
  const key = await exchange.key();
  const make = async (): Promise<Answer> =>
    answerOf(runs, (await runs.start(name, { inputs, key })).id, exchange);
  // With no tools it can have no side effect.
  if (!bundle.openToolbox) return await make();
  return await exchange.guard({ key, make, hasActed: (other) => hasRunActed(runs, workflow, other) });
}

async function answerOf(runs: Runs, id: string, { sent, signal }: Exchange): Promise<Answer> {
  for await (const { run, events } of runs.follow(id, 0, signal)) {
    if (run.status === "done") return { text: answerText(unpackValue(run.result ?? null)), spend: run.usage };
    if (run.status === "paused" && !isNapping(run))
      throw new Unanswered(409, `the run is paused, and no message can continue it. See /v1/runs/${id}`);
    if (run.status !== "paused" && !isActive(run))
      throw new Unanswered(500, `the run ended as ${run.status}. See /v1/runs/${id}`);
    for (const { kind, json } of events) if (kind === "answer") sent.add(JSON.parse(json));
  }
  throw new Unanswered(503, `the run has not ended yet. See /v1/runs/${id}`);
}

async function hasRunActed(runs: Runs, served: ServedWorkflow, key: string): Promise<boolean | undefined> {
  const id = runIdOf(served.name, key);
  const run = await runs.find(id);
  if (!run || isActive(run)) return undefined;
  // What an isolated call has done is in a journal of its own.
  if (run.status === "paused" || served.workflow.definition.hasChildren) return true;
  const history = await readRunIfAny(runs.records.store, runs.records.runDir(id));
  return history !== undefined && hasActed(history);
}

function isNapping({ questions, waits = [] }: RunRecord): boolean {
  const endsSoon = waits.every(({ until = "" }) => Date.parse(until) - Date.now() <= LONGEST_SLEEP_MS);
  return questions.length === 0 && waits.length > 0 && endsSoon;
}
