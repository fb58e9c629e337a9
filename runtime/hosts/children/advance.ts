/** Runs a child in its own folder until it ends or suspends. It is the same in the parent's process and in another. */

import { join } from "node:path";
import {
  filesIn,
  Interruption,
  Sleeping,
  type ChildBody,
  type Definition,
  type Value,
  type ValueMap,
  type Workflow,
} from "../../core/index.js";
import {
  firstKeyOf,
  type FileChanges,
  type Fork,
  type Need,
  type Question,
  type Setup,
} from "../../journal/entries.js";
import { isRun } from "../../journal/reader.js";
import { mapTexts } from "../../journal/search.js";
import type { Secrets } from "../../journal/secrets.js";
import { Snapshots, UNREADABLE } from "../../journal/snapshots.js";
import { fetchFiles } from "../../journal/versions.js";
import type { Model } from "../../model/model.js";
import { localStore } from "../../storage/folder.js";
import type { Store } from "../../storage/store.js";
import { incompleteFiles } from "../run/folder.js";
import { execute, withRun, type Outcome, type RunOptions } from "../run/index.js";
import type { Variables } from "../run/variables.js";
import type { Parent } from "./child.js";

/** Lists the files that the parent's workspace had at the call. */
export const FIRST_FILES = "workspace.json";

/** The parent, and the call. */
export interface Origin {
  readonly definition: Definition;
  readonly options: RunOptions;
  readonly setup: Setup;
  readonly variables: Variables;
  readonly secrets: Secrets;
  readonly input: ValueMap;
  readonly body: ChildBody;
}

/** What differs if the parent is in this process. */
export interface Link
  extends
    Pick<RunOptions, "signal" | "deadline" | "sharedAccount" | "onEvent">,
    Pick<Parent, "host" | "slots"> {
  readonly model?: Model;
  ask?(question: Question, signal?: AbortSignal): Promise<string | undefined>;
}

/** How a round has ended. With `needs`, the child goes on once the parent has the reply to one. */
export type Ending = { value: Value } | { needs: readonly Need[] } | { error: unknown };

export type Round = { readonly ending: Ending } & Pick<Outcome, "warnings" | "reused">;

export async function advance(origin: Origin, fork: Fork, link: Link): Promise<Round> {
  const { options, setup, variables, body, input } = origin;
  const { store = localStore, time } = options;
  const runDir = join(options.runDir, fork.folder);

  const { replies = {} } = fork;
  const needs: Need[] = [];
  const parent: Parent = {
    host: link.host,
    slots: link.slots,
    copyWorkspace: (workspace) => copyWorkspace(store, options.runDir, runDir, workspace),
    sleep({ id, event, until }, line, schema) {
      // A step that waits anew has another line, and so does not get the reply to its earlier wait.
      const need = { id: id.replace(/#.*/, `#${line}`), event, until, schema };
      const reply = replies[need.id];
      if (reply !== undefined) return reply;
      needs.push(need);
      throw new Sleeping("the run waits");
    },
  };
  const own: RunOptions = {
    store,
    runDir,
    parent,
    resume: await isRun(store, runDir),
    runId: setup.runId,
    program: setup.program,
    overrides: setup.overrides,
    mounts: setup.mounts,
    replies: setup.replies,
    replay: fork.replay && { ...fork.replay, runDir: join(options.runDir, fork.replay.runDir) },
    offline: options.offline,
    privatePaths: options.privatePaths,
    concurrency: options.concurrency,
    watchReply: options.watchReply,
    env: (runId) => ({ ...options.env(runId), ...Object.fromEntries(variables.read) }),
    openModel: (...given) => link.model ?? options.openModel(...given),
    openTools: (...given) => options.openTools?.(...given),
    time: { now: () => time?.now() ?? Date.now(), utcOffset: time?.utcOffset, sleep: async () => false },
    wait: async ({ question }, signal) =>
      question && (replies[needOf(question).id] ?? (await link.ask?.(question, signal))),
    signal: link.signal,
    deadline: link.deadline,
    sharedAccount: link.sharedAccount,
    onEvent: link.onEvent,
  };

  let ending: Ending | undefined;
  const workflow = workflowOf(origin, async (...given) => {
    try {
      return (ending = { value: withMasks(origin, await body.run(...given)) }).value;
    } catch (error) {
      throw (ending = { error }).error;
    }
  });
  return await withRun(workflow, own, async (prepared) => {
    const { files, suspensions } = prepared.run;
    await files?.gather(filesIn(input), new Map(), options.runDir);
    const outcome = await execute(workflow, prepared);
    const { status, spentLimit, warnings, reused } = outcome;
    needs.push(...suspensions.open.flatMap(({ question }) => (question ? needOf(question) : [])));
    if (status === "paused" && !spentLimit && needs.length > 0)
      return { ending: { needs }, warnings, reused };
    const isOwn = ending !== undefined && "value" in ending === (status === "done");
    return { ending: (isOwn && ending) || { error: new Interruption(outcome.message) }, warnings, reused };
  });
}

/** A result is journaled, so a secret in it is masked as in a tool's result, and filled in when a tool is given it. */
export function withMasks(
  { secrets, variables, setup }: Omit<Origin, "input" | "body">,
  value: Value,
): Value {
  const read = secrets.only([...variables.read.keys()]);
  return mapTexts(value, (text) => read.mask(text, setup.runId));
}

/** A question that is asked again has another id, so that it does not get the earlier answer. */
export function needOf(question: Question): Need & { question: Question } {
  return { id: `${firstKeyOf(question)} ${question.hash} ${question.earlier ?? 0}`, question };
}

/** The call as a program with no inputs. It reads the parent's variables, so that its journal hides their values too. */
export function workflowOf(
  { definition, variables }: Pick<Origin, "definition" | "variables">,
  run: ChildBody["run"],
): Workflow {
  const { name, goal, keys, usesFiles, exampleFiles, ownTools, sameWords } = definition;
  const needs = { env: [...variables.read.keys()].map((each) => ({ name: each, optional: true })) };
  const checked: Workflow["checked"] = ({ frame }) => run(frame.shared.host, frame.signal);
  return Object.assign(checked, {
    definition: { name, goal, keys, usesFiles, exampleFiles, ownTools, sameWords, needs },
    checked,
    asTool(): never {
      throw new Error("a child run is no tool");
    },
  });
}

async function copyWorkspace(
  store: Store,
  parentDir: string,
  runDir: string,
  workspace: string,
): Promise<void> {
  const listed: FileChanges = JSON.parse(String((await store.load(join(runDir, FIRST_FILES))) ?? "[]"));
  const files = listed.filter(([, state]) => state !== UNREADABLE);
  await fetchFiles(files, store, parentDir);
  if (!(await new Snapshots(workspace, runDir, [], [], store).restore(files, parentDir)))
    throw incompleteFiles(workspace);
}
