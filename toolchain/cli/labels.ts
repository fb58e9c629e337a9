import { relative } from "node:path";
import { lineOf } from "../../compiler/1-parse/source.js";
import type { Chatbot } from "../../compiler/3-ir/chatbot/index.js";
import { inputLabels, type ExplainedInput, type Label } from "../../compiler/3-ir/trust.js";
import { ChatbotLabels } from "../../compiler/4-analyze/chatbot/flows/functions.js";
import { ProgramEquations } from "../../compiler/4-analyze/flows/index.js";
import type { Analysis } from "../../compiler/4-analyze/index.js";
import type { CheckResult } from "../../compiler/project.js";
import { USER_INPUT, type Start } from "../../runtime/core/index.js";
import { tableLines } from "./table.js";

export interface StartFlags {
  readonly allowNetwork?: boolean;
  readonly mount?: readonly string[];
}

/** Only a mount's mode counts, so its path need not exist where the program is checked. */
export function startOf({ allowNetwork = false, mount = [] }: StartFlags): Start {
  return {
    hasNetwork: allowNetwork,
    hasMount: mount.length > 0,
    hasWritableMount: mount.some((each) => each.endsWith(":rw")),
  };
}

type Labelled = readonly [name: string, labels: ExplainedInput & { readonly [Name in Label]?: boolean }];

/** Each label as it is shown where it holds, and where it was taken away. */
const WORDS = [
  ["untrusted", "untrusted", "trusted"],
  ["private", "private", "public"],
  ["acts", "acts", "read-only"],
  ["sends", "can send", "cannot send"],
] as const;

/** What `spexc check --flows` prints. */
export function describeLabels({ programs, chatbots }: CheckResult, start: Start): string[] {
  return [
    ...programs.map(({ path, analysis }) => [path, labelledIn(analysis)] as const),
    ...chatbots.map(({ path, chatbot }) => [path, labelledInChatbot(chatbot, start)] as const),
  ].flatMap(([path, labelled]) => [relative("", path), ...linesOf(labelled)]);
}

function labelledInChatbot(chatbot: Chatbot, start: Start): Labelled[] {
  const labels = new ChatbotLabels(chatbot, start);
  const inputs = new Set([
    USER_INPUT,
    ...chatbot.labels.flatMap(({ of, name }) => (of === "input" ? name : [])),
  ]);
  return [
    ...Array.from(inputs, (name): Labelled => [name, inputLabels(chatbot, name)]),
    ...Array.from(chatbot.functions.keys(), (name): Labelled => [name, labels.of(name)]),
  ];
}

function labelledIn(analysis: Analysis): Labelled[] {
  const { program, start } = analysis;
  const inputs = program.workflows.flatMap((workflow) =>
    workflow.parameters
      .map(({ variable }) => [variable.name, inputLabels(workflow, variable.name)] as const)
      .filter(([, { reasons }]) => workflow.isEntry || Object.keys(reasons).length > 0)
      .map(([name, found]): Labelled => [
        `${name} (input${workflow.isEntry ? "" : ` of ${workflow.name}`})`,
        found,
      ]),
  );
  return [...new Map(inputs), ...new ProgramEquations(analysis, start).tools];
}

function linesOf(all: readonly Labelled[]): string[] {
  const rows = all.map(([name, labels]) => ({ name, own: rowsOf(labels) }));
  const table = rows.flatMap(({ name, own }) => own.map((row, index) => [index === 0 ? name : "", ...row]));
  const plain = rows.filter(({ own }) => own.length === 0).map(({ name }) => name);
  const rest = plain.length > 0 ? [[`No labels: ${plain.join(", ")}`]] : [];
  const lines = [table, rest].flatMap((each) => tableLines(each, Infinity));
  return (lines.length > 0 ? lines : ["No inputs and no tools"]).map((line) => `  ${line}`);
}

function rowsOf(labels: Labelled[1]): string[][] {
  return WORDS.flatMap(([label, held, lifted]) => {
    const reason = labels.reasons[label];
    if (!reason) return [];
    const place = reason.span ? ` (${relative("", reason.span.file.path)}:${lineOf(reason.span)})` : "";
    return [[labels[label] ? held : lifted, reason.why + place]];
  });
}
