import { existsSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { messageOf, parseJson, type Value } from "../../runtime/core/index.js";
import { decode, unicodeEncodingOf } from "../../runtime/files/encoding.js";
import {
  commandLine,
  cost,
  counted,
  describeSpend,
  describeWarning,
  duration,
  oneLine,
  printable,
} from "../../runtime/hosts/display.js";
import { UsageError } from "../../runtime/hosts/exit.js";
import { listFailures } from "../../runtime/hosts/failed-items.js";
import { answerRun } from "../../runtime/hosts/run/answer.js";
import { runsFolderOf } from "../../runtime/hosts/run-folders.js";
import { summariesIn, summaryOf } from "../../runtime/hosts/run-summary.js";
import { storeFlag } from "../../runtime/hosts/setup/store.js";
import { describeWait, wakeTimeOf, type Waiting } from "../../runtime/hosts/suspension.js";
import { sendEvent } from "../../runtime/hosts/waits/send.js";
import { isRun, readWholeRun, type Spend } from "../../runtime/journal/index.js";
import type { Store } from "../../runtime/storage/store.js";
import { stepTree, type StepNode } from "../system/step-tree.js";
import { linkInPlaceOf, placeOfRun, writeToRun, type RunPlace } from "./run-place.js";
import { printTable } from "./table.js";

interface Options {
  json?: boolean;
  depth?: bigint;
}

export async function listCommand(store: Store, folder: string | undefined, options: Options): Promise<void> {
  if (
    folder !== undefined &&
    ((await isRun(store, folder)) || (await isMissing(store, folder)) || (await linkInPlaceOf(folder)))
  )
    return await showCommand(store, folder, options);
  const runs = folder ?? runsFolderOf(store);
  const { summaries, damaged } = await summariesIn(store, runs);
  const linked: string[] = [];
  for (const name of store.location ? [] : await store.list(runs))
    if (await linkInPlaceOf(join(runs, name))) linked.push(join(runs, name));
  for (const runDir of linked)
    console.error(printable(`Temporal has a run: ${commandLine(["spexc", "runs", "show", runDir])}`));
  if (options.json) return console.log(JSON.stringify({ runs: [...summaries, ...damaged] }));
  const rows = summaries.map(
    ({ runDir, workflow, status, failures, waits, started, usage, milliseconds }) => [
      runDir,
      workflow,
      failures.length > 0 ? `${status} (${failures.length} failed)` : status + waitNote(waits),
      started.replace("T", " ").slice(0, 19),
      ...figures(usage, milliseconds),
    ],
  );
  if (rows.length > 0)
    printTable(
      [["RUN", "WORKFLOW", "STATUS", "STARTED (UTC)", "CALLS", "TOKENS", "CACHED", "COST", "TIME"], ...rows],
      4,
    );
  for (const { message } of damaged) console.error(`warning: ${printable(message)}`);
  if (rows.length + damaged.length + linked.length === 0)
    console.error(`There are no runs in ${folder ?? placeOf(store)}.`);
}

export async function showCommand(
  given: Store,
  run: string | undefined,
  { json, depth }: Options,
): Promise<void> {
  run ??= (await summariesIn(given, runsFolderOf(given))).summaries.at(-1)?.runDir;
  if (run === undefined) throw new UsageError(`there are no runs in ${placeOf(given)}`);
  const { store, runDir } = await placeOfRun(given, run);
  const history = await readWholeRun(store, runDir);
  const summary = await summaryOf(store, runDir, history);
  const steps = stepTree(history);
  if (json) return console.log(JSON.stringify({ ...summary, result: history.end?.result, steps }));
  const { workflow, status, message, usage, milliseconds, warnings, questions } = summary;
  console.log(printable(`${workflow}: ${status}${message === undefined ? "" : `: ${message}`}`));
  for (const line of listFailures(summary.failures)) console.log(line);
  console.log(`${describeSpend(usage)}, ${duration(milliseconds)}. Run folder: ${printable(runDir)}`);
  for (const warning of warnings) console.log(printable(describeWarning(warning)));
  const rows = rowsOf(steps, undefined, Number(depth ?? Infinity));
  if (rows.length > 0)
    printTable([[], ["STEP", "CALLS", "TOKENS", "CACHED", "COST", "TIME", ""], ...rows], 1, 6);
  for (const { id, prompt, answers } of questions)
    console.log(
      printable(
        `\n${id}  ${prompt}\n  ${commandLine(["spexc", "runs", "answer", runDir, id, answers, ...storeFlag(store.location)])}`,
      ),
    );
  for (const event of new Set(summary.waits.flatMap((each) => each.event ?? [])))
    console.log(
      printable(
        `\n${commandLine(["spexc", "runs", "send", runDir, event, "JSON", ...storeFlag(store.location)])}`,
      ),
    );
}

export async function answerCommand(
  store: Store,
  run: string,
  first: string,
  second: string | undefined,
): Promise<void> {
  const place = await placeOfRun(store, run);
  const given = second === undefined ? { text: first } : { id: first, text: second };
  const { id, waiting, isWoken } = await writeToRun(place, () => answerRun(place.store, place.runDir, given));
  const rest = waiting > 0 ? ` ${counted(waiting, "question")} still waiting.` : "";
  console.error(`Answered ${id}.${rest}${isWoken ? "" : howToContinue(place)}`);
}

export async function sendCommand(
  store: Store,
  run: string,
  name: string,
  json: string | undefined,
  { key }: { key?: string },
): Promise<void> {
  const event = { name, payload: await payloadIn(json), key };
  const place = await placeOfRun(store, run);
  const { isNew, hasTimers, isWoken } = await writeToRun(place, () =>
    sendEvent(place.store, place.runDir, event),
  );
  const advice =
    isWoken || hasTimers || (await place.store.isLeased(place.runDir)) ? "" : howToContinue(place);
  console.error(printable(isNew ? `Sent ${name}.${advice}` : `${name} was sent with this key already.`));
}

function howToContinue({ store, runDir }: RunPlace): string {
  return ` To continue, run the program with ${commandLine(["--resume", "--run-dir", runDir, ...storeFlag(store.location)])}`;
}

function placeOf(store: Store): string {
  return store.location || runsFolderOf(store);
}

async function isMissing(store: Store, folder: string): Promise<boolean> {
  return store.location ? (await store.list(folder)).length === 0 : !existsSync(folder);
}

async function payloadIn(json: string = "{}"): Promise<Value> {
  const bytes = json === "-" ? await buffer(process.stdin) : Buffer.from(json);
  try {
    return parseJson(decode(bytes, unicodeEncodingOf(bytes) ?? "utf-8"));
  } catch (error) {
    throw new UsageError(`the payload is not JSON: ${messageOf(error)}`);
  }
}

/** The wait that ends first stands for all. */
function waitNote(waits: readonly Waiting[]): string {
  const due = wakeTimeOf(waits);
  const first = waits.find(({ until }) => until === due);
  return first
    ? ` (waits ${describeWait(first)}${waits.length > 1 ? `, and ${waits.length - 1} more` : ""})`
    : "";
}

/** `indent` is undefined at the top, where steps have no branch drawn to them. */
function rowsOf(nodes: readonly StepNode[], indent: string | undefined, depth: number): string[][] {
  if (depth < 1) return [];
  return nodes.flatMap(
    ({ id, name = "", spend, toolCalls, declined, reused, start = 0, end = 0, notes, children }, index) => {
      const isLast = index === nodes.length - 1;
      const [branch, below] =
        indent === undefined ? ["", ""] : [indent + (isLast ? "└ " : "├ "), indent + (isLast ? "  " : "│ ")];
      const remarks = [
        toolCalls > 0 && counted(toolCalls, "tool call"),
        declined > 0 && `${declined} declined`,
        reused > 0 && `${reused} reused`,
        ...notes,
      ];
      const row = [
        `${branch}${id} ${oneLine(name).slice(0, 60)}`,
        ...figures(spend, end - start),
        oneLine(remarks.filter(Boolean).join(", ")),
      ];
      return [row, ...rowsOf(children, below, depth - 1)];
    },
  );
}

function figures(spend: Spend, milliseconds: number): string[] {
  const price = spend.usd === undefined ? "unknown" : cost(spend);
  const { calls, inputTokens, outputTokens, cacheReadTokens = 0 } = spend;
  const cached = `${Math.floor((100 * cacheReadTokens) / Math.max(1, inputTokens))}%`;
  return [`${calls}`, `${inputTokens + outputTokens}`, cached, price, duration(milliseconds)];
}
