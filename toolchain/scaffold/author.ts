import { resolve } from "node:path";
import { hasErrors, tally } from "../../compiler/diagnostics/diagnostic.js";
import { formatDiagnostics } from "../../compiler/diagnostics/formats/index.js";
import {
  assistantMessage,
  fixed,
  messageOf,
  systemMessage,
  userMessage,
  varying,
  type Message,
} from "../../runtime/core/index.js";
import { describeSpend } from "../../runtime/hosts/display.js";
import { addCall, NO_SPEND } from "../../runtime/journal/history.js";
import type { Model } from "../../runtime/model/model.js";
import { checkDraft, yamlIn, type Draft } from "./draft.js";
import { languageGuide } from "./guide.js";

/** Later problems often follow from the first ones. */
const MAX_PROBLEMS_SENT = 10;
const TASK =
  "You write workflows in this language. Reply with one whole file in a yaml code fence, and nothing else. " +
  "It has `name`, `goal`, `config`, `inputs` and `workflow`, and uses no other file, module, function or server. " +
  "If it needs a `--mount`, say so in a comment at its top.";
const PATH = resolve("/workflow.yaml");

interface AuthorOptions {
  readonly model: string;
  readonly tries: number;
  readonly signal: AbortSignal;
  say(this: void, line: string): void;
}

/** Has a model write a workflow, and fix it until it checks. Returns the best draft, or undefined if no call succeeded. */
export async function author(
  job: string,
  model: Model,
  { model: name, tries, signal, say }: AuthorOptions,
): Promise<Draft | undefined> {
  const opening: Message[] = [
    systemMessage(fixed(`${languageGuide()}\n\n${TASK}`)),
    userMessage(fixed("Write a workflow for this job:\n\n"), varying(job)),
  ];
  const onWarning = (message: string): void => say(`warning: ${message}`);
  const drafts: Draft[] = [];
  let spend = NO_SPEND;
  try {
    model.checkReady({ model: name });
    while (drafts.length < tries && drafts.at(-1)?.problems.length !== 0) {
      const step = { id: String(drafts.length + 1), kind: "task" } as const;
      const request = {
        model: name,
        fields: {},
        tools: [],
        messages: [...opening, ...feedbackOn(drafts.at(-1))],
      };
      const reply = await model.ask({ kind: "model", key: `${step.id}#1`, step, request }, signal, {
        onWarning,
      });
      spend = addCall(spend, reply.usage);
      // What is left of a truncated reply may well check, and still not do the job.
      if (reply.flaw !== undefined) throw new Error(reply.flaw);
      const draft = checkDraft(PATH, yamlIn(reply.message.text));
      say(`Draft ${drafts.push(draft)}: ${tally(draft.problems)}.`);
    }
  } catch (error) {
    say(signal.aborted ? "Stopped." : `error: ${messageOf(error)}`);
  }
  if (spend.calls > 0) say(`That took ${describeSpend(spend)}.`);
  return drafts.toReversed().toSorted((a, b) => distanceOf(a) - distanceOf(b))[0];
}

/** Only the last draft is sent, so a request does not grow with the tries. */
function feedbackOn(draft: Draft | undefined): Message[] {
  if (!draft) return [];
  const report = formatDiagnostics(draft.problems.slice(0, MAX_PROBLEMS_SENT), "pretty", {
    base: resolve("/"),
  });
  return [
    assistantMessage(`\`\`\`yaml\n${draft.text}\`\`\``),
    userMessage(varying(`The checker reports:\n\n${report}\nMend these, and reply with the whole file.`)),
  ];
}

/** How far a draft is from clean. One that cannot be read has a single error, and is the furthest. */
function distanceOf({ program, problems }: Draft): number {
  return (program ? 0 : 2e6) + (hasErrors(problems) ? 1e6 : 0) + problems.length;
}
