import { dirname, join } from "node:path";
import { toJson } from "../../core/index.js";
import { choicesOf } from "../../journal/answers.js";
import { keyOf } from "../../journal/entries.js";
import { commandLine, counted, describeSpend, duration, printable, readable } from "../display.js";
import { countFailures, listFailures, shownStatus } from "../failed-items.js";
import type { Outcome } from "../run/index.js";
import { storeFlag } from "../setup/store.js";
import { describeWait, shownTime, wakeTimeOf } from "../suspension.js";
import type { Flags } from "./flags.js";
import { locate } from "./locate.js";
import { flagsToRepeat } from "./run-flags.js";

const MAX_QUESTIONS_SHOWN = 20;
const LABELS = { failed: "error", paused: "paused", interrupted: "interrupted" };

export interface Invocation {
  /** The words that start this program. */
  readonly command: readonly string[];
  readonly flags: Flags;
  readonly runDir: string;
  readonly bundleUrl: string;
}

/** Why the run stopped, how to continue, and what it has spent. */
export function closingLines(outcome: Outcome, invocation: Invocation): string[] {
  const { status, spend, reused, elapsed, questions, failures } = outcome;
  const reuse = reused > 0 ? ` (${counted(reused, "recorded result")} reused)` : "";
  const summary = `${describeSpend(spend)}, ${duration(elapsed)}${reuse}. Run folder: ${invocation.runDir}`;
  if (!globalThis.SPEXC_NO_FAILURES && status === "done" && failures.length > 0) {
    const retry = `To run only those again: ${resumeCommand(invocation)} --retry-failed`;
    return [`partial: ${countFailures(failures)}`, ...listFailures(failures), retry, summary];
  }
  if (status === "done") return [summary];
  const hidden = questions.length - MAX_QUESTIONS_SHOWN;
  return [
    `${LABELS[status]}: ${placeOf(outcome, invocation)}${outcome.message}`,
    ...questions.slice(0, MAX_QUESTIONS_SHOWN).map((question) => `  ${keyOf(question)}  ${question.prompt}`),
    ...(hidden > 0 ? [`  and ${hidden} more`] : []),
    ...(globalThis.SPEXC_NO_WAITS ? [] : waitLines(outcome, invocation)),
    !globalThis.SPEXC_NO_FAILURES && outcome.needsRetry
      ? `To run the failed items again with these changes: ${resumeCommand(invocation)} --retry-failed`
      : advice(outcome, invocation),
    summary,
  ];
}

/** What goes to standard output. */
export function resultText(outcome: Outcome, { flags, runDir }: Invocation): string | undefined {
  const { status, result, spend, warnings, failures, message = "" } = outcome;
  if (flags.json) {
    const questions = outcome.questions.map((each) => ({
      id: keyOf(each),
      about: each.about,
      prompt: each.prompt,
    }));
    const usage = { ...spend, usd: spend.usd ?? null };
    const line = {
      status: shownStatus(status, failures),
      result,
      usage,
      runDir,
      ...(failures.length > 0 && { failures }),
      ...(warnings.length > 0 && { warnings }),
      ...(!globalThis.SPEXC_NO_WAITS && outcome.waits?.length && { waits: outcome.waits }),
    };
    return toJson(status === "done" ? line : { ...line, message, questions }, { ensureAscii: false });
  }
  if (status !== "done") return undefined;
  return process.stdout.isTTY ? printable(readable(result)) : readable(result);
}

/** How to send an event that the run waits for, and when its first wait ends. */
function waitLines({ waits = [] }: Outcome, { runDir, flags }: Invocation): string[] {
  const [event] = waits.flatMap((each) => each.event ?? []);
  const due = wakeTimeOf(waits);
  const shown = waits.length > 1 ? waits.slice(0, MAX_QUESTIONS_SHOWN) : [];
  return [
    ...shown.map((each) => `  ${each.id}  waits ${describeWait(each)}`),
    ...(waits.length > MAX_QUESTIONS_SHOWN ? [`  and ${waits.length - MAX_QUESTIONS_SHOWN} more`] : []),
    ...(event === undefined
      ? []
      : [
          `To send the event: ${commandLine(["spexc", "runs", "send", runDir, event, "JSON", ...storeFlag(flags.store)])}`,
        ]),
    ...(due === undefined
      ? []
      : [
          `Resume at ${shownTime(due)}${waits.every((each) => each.for === "time") ? "" : ", if not before"}.`,
        ]),
  ];
}

function placeOf({ failure }: Outcome, { flags, bundleUrl }: Invocation): string {
  if (!failure) return "";
  const place = failure.place ?? locate(failure.site, bundleUrl);
  const { id } = failure.step;
  if (!place) return id && `step ${id} failed: `;
  return `${place.label}${id && ` (step ${id})`} failed at ${join(dirname(flags.source ?? ""), place.file)}:${place.line}: `;
}

function advice({ isResumable, spentLimit, questions: [question] }: Outcome, invocation: Invocation): string {
  const { command, flags, runDir } = invocation;
  if (!isResumable)
    return `To start a new run that reuses the valid results: ${commandLine([...command, "--replay", runDir, ...flagsToRepeat(flags, true)])}`;
  const resume = resumeCommand(invocation);
  if (spentLimit) return `To continue, with a higher limit: ${resume} --budget-${spentLimit} N`;
  if (question)
    return `To continue: ${resume} --answer ${commandLine([`${keyOf(question)}=${choicesOf(question)}`])}`;
  return `To continue: ${resume}`;
}

function resumeCommand({ command, flags, runDir }: Invocation): string {
  return commandLine([...command, "--resume", "--run-dir", runDir, ...flagsToRepeat(flags, false)]);
}
