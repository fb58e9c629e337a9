import { basename } from "node:path";
import { HTTPException } from "hono/http-exception";
import { messageOf } from "../../../runtime/core/index.js";
import { answerRun, checkedAnswer } from "../../../runtime/hosts/run/answer.js";
import {
  firstKeyOf,
  keyOf,
  questionKey,
  type EntryOf,
  type History,
} from "../../../runtime/journal/index.js";
import type { Journals } from "./journals.js";
import type { LiveRun } from "./live.js";
import type { Answer } from "./protocol.js";
import type { Summaries } from "./summaries.js";

/** The `spexc serve` that advances the runs which have its records. */
export interface Server {
  readonly url: string;
  readonly token?: string;
}

const SERVER_TIMEOUT_MS = 30_000;

/** Takes an answer to whatever holds its run: this process, a server, or only its journal. */
export class Answers {
  constructor(
    private readonly journals: Journals,
    private readonly summaries: Summaries,
    private readonly own: ReadonlyMap<string, LiveRun>,
    private readonly server: Server | undefined,
  ) {}

  /** Returns whether the run is now to be resumed. One that waits in this process, or in a server, continues by itself. */
  async give({ run, version, text }: Answer): Promise<boolean> {
    const { runDir, history } = await this.journals.read(run, "current");
    const question = waitingQuestion(history, version);
    const id = keyOf(question);
    const answer = await checkedAnswer(history, id, text);
    if ("problem" in answer) throw new HTTPException(422, { message: answer.problem });
    const live = this.own.get(run);
    if (live?.waiting.wake(id, answer.text)) return false;
    if (live?.isRunning) throw stale("The question has been answered already");

    const { owner, questions } = (await this.summaries.of(run)).summary;
    const shown = questions.find((each) => each.version === version);
    if (!shown) throw stale("The question no longer waits");
    if (shown.elsewhere) throw new HTTPException(409, { message: shown.elsewhere });
    if (owner === "server" && this.server) {
      await post(this.server, `v1/runs/${basename(runDir)}/answer`, { id: firstKeyOf(question), text });
      return false;
    }
    const check = (current: History): void => void waitingQuestion(current, version);
    const { waiting } = await answerRun(this.journals.place.store, runDir, { id, text }, check).catch(
      (error: unknown) => {
        throw new HTTPException(409, { message: messageOf(error) });
      },
    );
    return waiting === 0;
  }
}

/** Answers 409 unless this very question still waits. */
function waitingQuestion({ waiting, entries }: History, version: string): EntryOf<"question"> {
  const question = waiting.find((each) => questionKey(each) === version);
  if (question) return question;
  const asked = entries.find((each) => each.kind === "question" && questionKey(each) === version);
  const next = entries
    .slice(asked?.line)
    .find((each) => asked?.kind === "question" && "turn" in each && keyOf(each) === keyOf(asked));
  const given = next?.kind === "answer" ? next.text : next?.kind === "input" ? next.result : null;
  throw stale(
    given === null
      ? "The question no longer waits"
      : `The question has been answered already, with “${given}”`,
  );
}

function stale(reason: string): HTTPException {
  return new HTTPException(409, { message: `${reason}. Your answer was not used.` });
}

async function post({ url, token }: Server, path: string, body: object): Promise<void> {
  const response = await fetch(new URL(path, url.replace(/\/?$/, "/")), {
    method: "POST",
    headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
    body: JSON.stringify(body),
    redirect: "error",
    signal: AbortSignal.timeout(SERVER_TIMEOUT_MS),
  }).catch(() => {
    throw new HTTPException(502, { message: `The server at ${url} does not answer.` });
  });
  const text = await response.text();
  if (response.ok) return;
  const [, detail = response.statusText] = /"detail":\s*"((?:[^"\\]|\\.)*)"/.exec(text) ?? [];
  throw new HTTPException(409, { message: `The server refused the answer: ${detail}` });
}
