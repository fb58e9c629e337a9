/** Answers the AI SDK's `useChat` with a workflow. */

import { hash } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Value, Workflow } from "../../core/index.js";
import { keyOf, type Question } from "../../journal/entries.js";
import { readRunIfAny } from "../../journal/reader.js";
import { Secrets } from "../../journal/secrets.js";
import { localStore } from "../../storage/folder.js";
import { stableKey } from "../../storage/store.js";
import { runsFolderOf } from "../run-folders.js";
import { answerText } from "../streaming/answers.js";
import type { Given } from "./files.js";
import type { FolderOptions, Options } from "./options.js";
import { follow, type Outcome } from "./runs.js";
import { readUiChat } from "./ui-messages.js";
import { UiStream } from "./ui-stream.js";

const POLL_MS = 200;
const FAILED = "Something went wrong on the server.";
const PAUSED = "The answer has to wait for somebody or something else. Try again later.";

export interface ChatOptions<Input, Result> extends Options, FolderOptions {
  /** The inputs beside `message` and `history`. */
  readonly inputs?: Partial<Given<Omit<Input, "message" | "history">>>;
  /** Who has signed in. No other user's request can reach this one's runs. */
  readonly user?: string;
  /** Lets the person in the chat approve calls. Otherwise they wait for the application's `resume`. */
  readonly canApprove?: boolean;
  /** The tools whose arguments and results the client is sent. Of any other it gets only the name. */
  readonly shownTools?: readonly string[];
  /** The client is told no details of a failure or a pause. */
  readonly onOutcome?: (outcome: Outcome<Result>) => void;
  /** The run could not start. */
  readonly onError?: (error: unknown) => void;
}

/** Each user message has one run, which a retry, a regeneration or an approval resumes, so no call is made twice. */
export async function chatResponse<Input extends { message?: unknown }, Result extends Value>(
  workflow: Workflow<Input, Result>,
  request: Request,
  options: ChatOptions<NoInfer<Input>, NoInfer<Result>> = {},
): Promise<Response> {
  const { name, inputs: declared = {}, keys } = workflow.definition;
  if (!("message" in declared)) throw new Error(`${name} needs an input \`message\` to answer a chat`);
  const chat = readUiChat(await request.json().catch(() => undefined));
  if (typeof chat === "string") return new Response(chat, { status: 400 });
  const { store = localStore, folder = runsFolderOf(store), user, canApprove, shownTools = [] } = options;
  const { message, history, ids } = chat;
  const runId = `chat-${digestOf(name, user, ids, message, history)}`;
  const runDir = stableKey(store, join(folder, runId));
  const approvalId = (question: Question): string => digestOf(runId, keyOf(question), question.hash);
  const approvalsIn = (waiting: readonly Question[] = []): Question[] =>
    waiting.filter(({ about }) => canApprove && about === "approval");

  const stream = new UiStream(chat, (tool) => shownTools.includes(tool));
  const secrets = new Secrets(options.env ?? process.env, keys);
  const relay = async (): Promise<void> => {
    // A run outlives a request that was stopped or cut off, and its regeneration has to wait for it.
    while (await store.isLeased(runDir)) await sleep(POLL_MS, undefined, { signal: request.signal });
    const before = await readRunIfAny(store, runDir);
    const answers = approvalsIn(before?.waiting).flatMap((question) => {
      const isApproved = chat.approvals.get(approvalId(question));
      return isApproved === undefined ? [] : { id: keyOf(question), text: isApproved ? "yes" : "no" };
    });
    const { inputs: others, ...settings } = options;
    const running = before
      ? follow(workflow, { ...settings, runId, runDir, resume: true, answers })
      : follow(
          workflow,
          { ...settings, runId, runDir },
          { ...others, message, ...("history" in declared && { history }) },
        );
    for await (const event of running.events()) stream.add(event);
    const outcome = await running.outcome;
    options.onOutcome?.(outcome);
    if (outcome.status === "done") return stream.finish(secrets.mask(answerText(outcome.result)));
    if (outcome.status !== "paused") return stream.fail(FAILED);
    const asked = approvalsIn((await readRunIfAny(store, runDir))?.waiting);
    for (const each of asked) stream.askApproval(keyOf(each), approvalId(each), secrets.mask(each.prompt));
    return asked.length > 0 ? stream.finish() : stream.fail(PAUSED);
  };
  relay().catch((error: unknown) => {
    stream.fail(FAILED);
    if (!request.signal.aborted) options.onError?.(error);
  });
  return stream.response;
}

function digestOf(...parts: unknown[]): string {
  return hash("sha256", JSON.stringify(parts)).slice(0, 32);
}
