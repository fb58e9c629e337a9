import { once } from "node:events";
import { basename } from "node:path";
import type { ValueMap, Workflow } from "../../core/index.js";
import { CHOICES } from "../../journal/answers.js";
import { keyOf, type Question as RecordedQuestion } from "../../journal/entries.js";
import { parseMounts } from "../../sandbox/mounts.js";
import { localStore } from "../../storage/folder.js";
import { checkOverrides } from "../overrides.js";
import { execute, withRun, type Outcome, type RunOptions } from "../run/index.js";
import type { Prepared } from "../run/prepare.js";
import { sandboxConfigOf, type Bundle } from "../setup/bundle.js";
import { openModel } from "../setup/model.js";
import { privatePathsOf } from "../setup/private-paths.js";
import { answersFor } from "../streaming/answers.js";
import { byAsking, wakeTimeOf } from "../suspension.js";
import { Timers } from "../timers.js";
import { realTime, type Time } from "../waits/time.js";
import type { Question, StartOptions } from "./options.js";
import { partialsFor } from "./partials.js";

/** A workflow with its tools. */
export interface Program {
  readonly workflow: Workflow;
  readonly bundle: Omit<Bundle, "bundleUrl">;
  /** Changes when the program's code does. */
  readonly hash: string;
}

export interface Launch
  extends
    StartOptions,
    Pick<Time, "utcOffset">,
    Pick<
      RunOptions,
      | "runId"
      | "programCopy"
      | "resume"
      | "retryFailed"
      | "answers"
      | "wait"
      | "hasTimers"
      | "handsOverChildren"
      | "startChild"
      | "onEvent"
      | "deadline"
      | "privatePaths"
      | "sources"
      | "searches"
    > {
  readonly runDir: string;
  /** Whether anybody reads the events at the moment. Partial values are worked out only then. */
  readonly isListening?: () => boolean;
  readonly inputs?: ValueMap;
  /** Replaces the Docker image of the sandbox. */
  readonly image?: string;
  /** Called before the first step, while the run is held. What it returns is called once the run has stopped. */
  readonly onOpen?: (prepared: Prepared) => Promise<(() => Promise<void>) | undefined>;
}

/** Runs a program with the models and tools that the options ask for. Throws only if the run cannot start. */
export async function launch(program: Program, options: Launch): Promise<Outcome> {
  const { runDir } = options;
  return await withRun(program.workflow, runOptionsFor(program, options), async (prepared) => {
    const onStop = await options.onOpen?.(prepared);
    const outcome = await execute(program.workflow, prepared);
    const due = options.hasTimers && wakeTimeOf(outcome.waits ?? []);
    if (due) await Timers.beside(options.store ?? localStore, runDir).set(basename(runDir), Date.parse(due));
    await onStop?.();
    return outcome;
  });
}

export function runOptionsFor({ workflow, bundle, hash }: Program, options: Launch): RunOptions {
  const { runDir, replay, ask, onEvent, isListening, image } = options;
  checkOverrides(options.overrides);
  const env = { ...(options.env ?? process.env) };
  const notify = (message: string): void => onEvent?.({ kind: "notice", message });
  const privatePaths = [...privatePathsOf(undefined, runDir, replay), ...(options.privatePaths ?? [])];
  const partials = onEvent && isListening && partialsFor(onEvent, isListening);
  const answers = onEvent && answersFor(workflow.definition, env, onEvent);
  return {
    ...options,
    reportsCalls: onEvent !== undefined,
    time: { ...realTime(options.longestSleep), utcOffset: options.utcOffset },
    program: hash,
    replay: replay === undefined ? undefined : { runDir: replay },
    mounts: parseMounts(options.mounts ?? []),
    privatePaths,
    // Node warns on the terminal once many runs listen to one signal.
    signal: options.signal && AbortSignal.any([options.signal]),
    watchReply: (effect) => partials?.(effect) ?? answers?.(effect),
    env: () => env,
    openModel: (env, { replies }) => openModel(replies, env, notify),
    openTools: (env, workspace, mounts, { keyFiles, ...own }) =>
      bundle.openToolbox?.({
        sandbox: options.sandbox,
        allowNetwork: options.allowNetwork ?? false,
        allowedHosts: options.allowedHosts,
        sourceFolder: options.sourceFolder,
        sandboxConfig:
          image === undefined ? sandboxConfigOf(bundle, env) : { ...sandboxConfigOf(bundle, env), image },
        secrets: [...privatePaths, ...keyFiles],
        ...own,
        env,
        workspace,
        mounts,
        notify,
      }),
    wait: ask
      ? byAsking((question, signal) => unlessAborted(ask(questionOf(question), signal), signal))
      : options.wait,
  };
}

/** An application's function may ignore its signal, which must not hold up a deadline. */
async function unlessAborted<T>(
  answer: T | Promise<T>,
  signal: AbortSignal | undefined,
): Promise<T | undefined> {
  const done = new AbortController();
  const aborted =
    signal && !signal.aborted ? [once(signal, "abort", { signal: done.signal }).then(() => undefined)] : [];
  return await Promise.race([answer, ...aborted]).finally(() => done.abort());
}

export function questionOf(question: RecordedQuestion): Question {
  const { about, prompt } = question;
  return { id: keyOf(question), about, prompt, ...(about !== "input" && { choices: CHOICES[about] }) };
}
