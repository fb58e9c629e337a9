/** Takes the values of unknowns from recorded runs. */

import { obtain, textOf, withoutTries } from "../../runtime/core/index.js";
import { runsIn } from "../../runtime/hosts/run-folders.js";
import type { EntryOf } from "../../runtime/journal/entries.js";
import { isRun, readWholeRun, type History } from "../../runtime/journal/index.js";
import { localStore } from "../../runtime/storage/folder.js";
import { fitsId, nameOf } from "../preview/locate.js";
import { promptOf } from "./bill.js";
import type { Call } from "./calls.js";
import type { Formula } from "./formula.js";
import { isAsked } from "./pieces.js";
import { sizesOfInput, tokensIn } from "./scope.js";
import { DEFAULT_TOOLS, tokensOfTools } from "./tools.js";
import type { Unknowns } from "./unknowns.js";

const MIN_SHARED_CHARACTERS = 20;

/** The requests of one run of one step. */
type Execution = readonly [EntryOf<"model">, ...EntryOf<"model">[]];

/** A run's folder, or a folder of those. Only a run that asked real models to its end says what a whole one costs. */
export async function finishedRuns(folder: string): Promise<History[]> {
  const runs = [];
  for (const runDir of (await isRun(localStore, folder)) ? [folder] : await runsIn(localStore, folder)) {
    const run = await readWholeRun(localStore, runDir);
    if (run.end?.status === "done" && !run.setup.replay && !run.setup.replies) runs.push(run);
  }
  return runs;
}

export function learnFrom(runs: readonly History[], calls: readonly Call[], unknowns: Unknowns): void {
  const sizes = new Map<string, number[]>();
  for (const [name, value] of runs.flatMap(({ setup }) => Object.entries(setup.inputs)))
    for (const [each, size] of sizesOfInput(name, value)) obtain(sizes, each, () => []).push(size);
  for (const [name, values] of sizes) unknowns.recorded.set(name, mean(values));

  const seen = executionsByCall(runs.flatMap(executionsIn), calls);
  const isOpen = (name: string): boolean => unknowns.originOf(name) === "assumed";
  const fit = (formula: Formula, observed: number, names: string[] = formula.names.filter(isOpen)): void =>
    scaleTo(observed, formula, names, unknowns);

  for (const [call, executions] of seen) {
    const open = call.count.names.filter(isOpen);
    // Only the product of a step's loops and shares shows, so a loop takes all of the difference.
    const chosen = open.toSorted((a, b) => Number(isShare(a)) - Number(isShare(b))).slice(0, 1);
    fit(call.count, executions.length / runs.length, chosen);
    for (const name of open.filter(isOpen)) unknowns.recorded.set(name, unknowns.valueOf(name));

    const turns = mean(executions.map(({ length }) => length - 1));
    const output = mean(
      executions.map((each) => sum(each.map(({ result }) => result.usage?.outputTokens ?? 0))),
    );
    const reply = Math.min(
      output,
      mean(executions.map((each) => tokensIn(each.at(-1)!.result.message.text))),
    );
    const growth = mean(executions.map((each) => inputOf(each.at(-1)!) - inputOf(each[0])));
    fit(call.turns, turns);
    if (turns > 0) fit(call.result, growth / turns);
    fit(call.reply, reply);
    fit(call.reasoning, output - reply);
    if (call.pieces[0]?.names.includes(DEFAULT_TOOLS) && executions[0]![0].request.tools.length > 0)
      fit(call.pieces[0], tokensOfTools(executions[0]![0].request.tools));
  }
  // The values in a prompt account for what its written text and the replies do not.
  for (const [call, executions] of seen) {
    const prompt = promptOf(call);
    const values = prompt.names.filter((name) => isOpen(name) && name.startsWith("tokens("));
    const added = tokensIn(overlapOf(call, executions[0]![0]).missing);
    fit(prompt.minus(added), mean(executions.map(([first]) => inputOf(first))), values);
  }
}

/** Multiplies the values of these unknowns by the one factor that gives the formula its observed value. */
function scaleTo(observed: number, formula: Formula, names: readonly string[], unknowns: Unknowns): void {
  const unit = (name: string): number => unknowns.valueOf(name) || 1;
  const at = (scale: number): number =>
    formula.at((name) => (names.includes(name) ? scale * unit(name) : unknowns.valueOf(name)));
  const scale = Math.max(0, (observed - at(0)) / (at(1) - at(0)));
  if (Number.isFinite(scale)) for (const name of names) unknowns.recorded.set(name, scale * unit(name));
}

function executionsIn({ entries }: History): Execution[] {
  const byStep = new Map<string, Execution>();
  for (const entry of entries)
    if (entry.kind === "model" && !entry.reused)
      byStep.set(entry.step, [...(byStep.get(entry.step) ?? []), entry] as const);
  return [...byStep.values()];
}

/**
 * Ids shift when a program is edited, so a step is known by its name, or by most of its written text. One that has no
 * such match takes the requests that no other step claims, if it shares a line with them. In the order of the calls.
 */
function executionsByCall(executions: readonly Execution[], calls: readonly Call[]): [Call, Execution[]][] {
  const [sure, possible] = [new Map<Call, Execution[]>(), new Map<Call, Execution[]>()];
  for (const execution of executions) {
    const [best] = calls
      .flatMap((call) => matchOf(call, execution[0]) ?? [])
      .toSorted((a, b) => b.rank.map((each, index) => each - a.rank[index]!).find(Boolean) ?? 0);
    if (best) obtain(best.isSure ? sure : possible, best.call, () => []).push(execution);
  }
  return calls.flatMap((call): [Call, Execution[]][] => {
    const found = sure.get(call) ?? possible.get(call);
    return found ? [[call, found]] : [];
  });
}

function matchOf(
  call: Call,
  entry: EntryOf<"model">,
): { call: Call; isSure: boolean; rank: number[] } | undefined {
  const { found, missing } = overlapOf(call, entry);
  const isNamed = entry.name !== undefined && entry.name === nameOf(call.request.step);
  const isInPlace = fitsId(call.id, withoutTries(entry.step));
  const isSure = isNamed || found.length > missing.length || (isInPlace && missing === "");
  const rank = [isSure, isNamed, isInPlace && missing === "", found.length, isInPlace].map(Number);
  return isSure || found.length >= MIN_SHARED_CHARACTERS ? { call, isSure, rank } : undefined;
}

/** The written lines of a step's instruction that a recorded request has, and those that it lacks. */
function overlapOf(call: Call, { request }: EntryOf<"model">): { found: string; missing: string } {
  const last = request.messages.findLast(({ role }) => role === "user");
  const asked = last ? textOf(last) : "";
  const overlap = { found: "", missing: "" };
  for (const { text = "" } of call.request.pieces.filter(isAsked))
    overlap[asked.includes(text.trim()) ? "found" : "missing"] += text.trim();
  return overlap;
}

const isShare = (name: string): boolean => name.startsWith("share(");
const inputOf = ({ result }: EntryOf<"model">): number => result.usage?.inputTokens ?? 0;
const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
const mean = (values: readonly number[]): number => sum(values) / values.length;
