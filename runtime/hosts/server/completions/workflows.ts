import { unpackValue } from "../../../journal/values.js";
import { answerText } from "../../streaming/answers.js";
import { Problem } from "../http.js";
import type { Runs } from "../runs/index.js";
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
  { sent, signal, key }: Exchange,
): Promise<Answer> {
  const obstacle = obstacleIn(workflow);
  if (obstacle) throw new Problem(400, `the workflow ${workflow.name} cannot be a model, since ${obstacle}`);
  const history = request.history.map(({ role, content }) => ({ role, content: withoutBookmarks(content) }));
  const inputs = {
    message: withoutBookmarks(request.message),
    ...("history" in workflow.inputs.properties && { history }),
  };
  const { id } = await runs.start(workflow.name, { inputs, key: await key() });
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

function isNapping({ questions, waits = [] }: RunRecord): boolean {
  const endsSoon = waits.every(({ until = "" }) => Date.parse(until) - Date.now() <= LONGEST_SLEEP_MS);
  return questions.length === 0 && waits.length > 0 && endsSoon;
}
