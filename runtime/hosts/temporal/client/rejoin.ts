import type { Client } from "@temporalio/client";
import { findQuestion, invalidAnswer, readAnswer } from "../../../journal/answers.js";
import { UsageError } from "../../exit.js";
import type { GivenAnswer, RunOptions } from "../../run/index.js";
import type { Asked } from "../protocol.js";
import { isNotFound } from "../sdk.js";
import type { Follower } from "./follow.js";

/** Returns true if the run is in progress, and need only be followed. A paused workflow is closed, to be started again. */
export async function rejoin(
  client: Client,
  run: string,
  follower: Follower,
  queue: string,
  { inputs, overrides, budget, replies, answers = [] }: RunOptions,
): Promise<boolean> {
  const described = await client.workflow
    .getHandle(run)
    .describe()
    .catch((error: unknown) => {
      if (isNotFound(error)) return undefined;
      throw error;
    });
  if (described?.status.name !== "RUNNING") return false;
  let status = await follower.status();
  if (!status) follower.say("Waiting for a worker. Start one with `spexc worker`.");
  while (!status) status = await follower.status();
  if (status.pause) {
    await follower.stop();
    return false;
  }
  const isChanged = Object.keys({ ...inputs, ...overrides, ...budget }).length > 0 || replies !== undefined;
  if (isChanged)
    throw new UsageError(
      `${run} is in progress, so its settings cannot change. Follow it with --resume alone, stop it with Ctrl-C, and resume it again`,
    );
  if (status.queue !== queue)
    follower.say("The program has changed, but the run continues with the one that it has.");
  const { questions } = status;
  const checked = answers.map((given) => [questionFor(given, questions), given.text] as const);
  for (const [question, text] of checked) await follower.answer(question, text);
  return true;
}

function questionFor({ id, text }: GivenAnswer, questions: readonly Asked[]): Asked {
  const question = findQuestion(id, questions);
  if ("problem" in question) throw new UsageError(question.problem);
  if (readAnswer(question, text) === undefined) throw new UsageError(invalidAnswer(question, text));
  return question;
}
