/** The keys of a test that repeats a run: its inputs, and a rule for each reply, result and answer that it got. */

import type { Program } from "../../compiler/3-ir/workflow.js";
import {
  isList,
  isMap,
  obtain,
  parseJson,
  textOf,
  withoutTries,
  type Value,
  type ValueMap,
} from "../../runtime/core/index.js";
import { listQuestions } from "../../runtime/hosts/run/suspensions.js";
import {
  itemReportOf,
  keyOf,
  type EffectEntry,
  type EntryOf,
  type FileChanges,
  type History,
} from "../../runtime/journal/index.js";
import { reference } from "../../runtime/journal/references.js";
import { isLocal } from "../testing/tool-policy.js";
import { comparePositions } from "../verify/positions.js";
import type { Recording } from "./recording.js";

export interface CaseContext {
  readonly program: Program;
  /** The variables that the test file gives to every test. */
  readonly givenEnv: readonly string[];
  /** The files of some changes, as `files` and `writes` list them. */
  readonly filesOf: (changes: FileChanges) => Promise<ValueMap>;
}

/** It has no `name` and no `inputs`, and is not masked. */
export async function testCaseOf(recording: Recording, context: CaseContext): Promise<ValueMap> {
  const { history } = recording;
  const [start] = ofKind(history, "now");
  const outside = history.entries.flatMap((entry) => (entry.kind === "files" ? entry.files : []));
  return present({
    env: envOf(history, context.givenEnv),
    files: await context.filesOf(outside),
    now: start?.result,
    replies: repliesOf(history),
    tools: await toolsOf(history, context),
    answers: answersOf(history),
    events: eventsOf(history),
    expect: expectationOf(recording, context.program),
  });
}

/** The variables that the program read, whose values the journal does not hold. */
export function hiddenVariablesOf({ variables }: History): string[] {
  return [...variables.values()].filter(({ value }) => value === undefined).map(({ name }) => name);
}

function envOf({ variables }: History, given: readonly string[]): ValueMap {
  const read = [...variables.values()].filter(
    ({ name, value }) => value !== null && !(value === undefined && given.includes(name)),
  );
  return Object.fromEntries(read.map(({ name, value }) => [name, value ?? reference(name)]));
}

function repliesOf(history: History): ValueMap[] {
  const replies = ofKind(history, "model");
  const placeOf = placesIn(history);
  const answered = [...groupedBy(replies, ({ step }) => step)].map(([step, entries]) => {
    // A turn that was asked again, after a call of a tool that is not offered, has its last reply.
    const turns = [
      ...new Map(entries.map((entry) => [Number.parseInt(entry.turn, 10), turnOf(entry)])).values(),
    ];
    return { ...placeOf(step), ...(turns.length === 1 ? { say: turns[0] ?? null } : { turns }) };
  });
  // A request that failed has no entry of its own.
  const failed = ofKind(history, "failure").flatMap(({ unfinished, result }) =>
    unfinished
      .filter(({ step }) => !replies.some((each) => each.step === step))
      .map(({ step }) => ({ ...placeOf(step), fail: result })),
  );
  return [...answered, ...failed];
}

/** A typed reply is written as a map, which is easier to read and to edit. */
function turnOf({ request, result: { message } }: EntryOf<"model">): Value {
  const calls = message.calls.map((call) => ({
    name: call.name,
    arguments: jsonIn(call.arguments) ?? {},
  }));
  if (calls.length > 0) return { call: calls };
  const typed = request.format && jsonIn(textOf(message));
  return typed && isMap(typed) && !("call" in typed) ? typed : textOf(message);
}

/** A tool that touches only the workspace runs for real, unless it may have read a mount or a child's workspace. */
async function toolsOf(history: History, { program, filesOf }: CaseContext): Promise<ValueMap> {
  const placeOf = placesIn(history);
  const isMocked = ({ request, readOnly }: EntryOf<"tool">): boolean =>
    !isLocal(program, request.name) || (readOnly === true && Boolean(history.setup.mounts?.length));
  const calls = ofKind(history, "tool").filter((call) => !call.declined && isMocked(call));
  const rules = new Map<string, ValueMap[]>();
  for (const [name, own] of groupedBy(calls, ({ request }) => request.name))
    for (const [step, inStep] of groupedBy(own, (call) => call.step))
      for (const { request, result, files = [] } of inStep)
        obtain(rules, name, () => []).push({
          ...placeOf(step),
          ...(inStep.length > 1 && { with: { equals: request.arguments } }),
          ...("value" in result ? { returns: result.value } : { fail: result.error }),
          ...present({ writes: await filesOf(files) }),
        });
  return Object.fromEntries(rules);
}

function answersOf(history: History): ValueMap {
  const placeOf = placesIn(history);
  const approvals = new Set(
    history.entries.flatMap((entry) =>
      entry.kind === "question" && entry.about === "approval" ? keyOf(entry) : [],
    ),
  );
  const answers = [
    ...ofKind(history, "input").flatMap(({ step, result }) =>
      result === null ? [] : { step, text: result },
    ),
    ...history.entries
      .filter((entry) => entry.kind === "answer")
      .filter((entry) => approvals.has(keyOf(entry))),
  ];
  return Object.fromEntries(
    [...groupedBy(answers, ({ step }) => placeOf(step).step)].map(([step, own]) => {
      const texts = own.map(({ text }) => text);
      return [step, texts.length === 1 ? texts.join() : texts];
    }),
  );
}

/** An event comes after the waits that ended with none. */
function eventsOf({ effects }: History): ValueMap[] {
  let waited = 0;
  return [...effects.values()]
    .filter((entry) => entry.kind === "wait")
    .flatMap(({ request: { event, seconds = 0 }, result }) => {
      if (event !== undefined && result !== null)
        return { name: event, payload: parseJson(result), ...(waited > 0 && { after: `${waited + 1}s` }) };
      waited += Math.ceil(seconds);
      return [];
    });
}

function expectationOf({ history, end }: Recording, program: Program): ValueMap {
  const { status, result = null, message = "" } = end;
  const waiting = listQuestions(history.waiting).map(({ prompt }) => prompt);
  const acts = ofKind(history, "tool").filter(
    ({ request, readOnly, declined }) => !readOnly && !declined && !isLocal(program, request.name),
  );
  const counts = [...groupedBy(acts, ({ request }) => request.name)].map(([name, own]) => [name, own.length]);
  const failedItems = ofKind(history, "failure").flatMap((entry) => itemReportOf(entry) ?? []);
  return {
    ...(status === "done" && { result: isList(result) || isMap(result) ? { equals: result } : result }),
    ...(status === "failed" && { failure: message }),
    ...(status === "paused" && { paused: waiting.length > 0 ? waiting : message }),
    ...present({
      failed_items: failedItems.map(({ item }) => ({ item })),
      tool_calls: Object.fromEntries(counts),
    }),
  };
}

/** A step goes by its name, which outlasts an edit, unless another of the run's steps has that too. */
function placesIn({ effects }: History): (position: string) => { step: string; try?: number } {
  const all = [...effects.values()];
  const names = new Map(all.flatMap(({ step, name }) => (name ? [[withoutTries(step), name] as const] : [])));
  const ids = groupedBy([...names], ([, name]) => name);
  const retried = new Set(
    all.filter(({ step }) => step !== withoutTries(step)).map(({ step }) => withoutTries(step)),
  );
  return (position) => {
    const id = withoutTries(position);
    const name = names.get(id) ?? "";
    return {
      step: ids.get(name)?.length === 1 ? name : id,
      ...(retried.has(id) && { try: Number(/.*\.try(\d+)/.exec(position)?.[1] ?? 1) }),
    };
  };
}

/** In the program's order. */
function ofKind<Kind extends EffectEntry["kind"]>({ effects }: History, kind: Kind): EntryOf<Kind>[] {
  return [...effects.values()]
    .toSorted(
      (a, b) => comparePositions(a.step, b.step) || a.turn.localeCompare(b.turn, "en", { numeric: true }),
    )
    .filter((entry): entry is EffectEntry & EntryOf<Kind> => entry.kind === kind);
}

function groupedBy<Item>(items: readonly Item[], nameOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) obtain(groups, nameOf(item), () => []).push(item);
  return groups;
}

function jsonIn(text: string): Value | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** Without the keys that say nothing. */
export function present(keys: Readonly<Record<string, Value | undefined>>): ValueMap {
  const says = (value: Value | undefined): value is Value =>
    value !== undefined && Object.keys(value ?? {}).length > 0;
  return Object.fromEntries(
    Object.entries(keys).flatMap(([key, value]) => (says(value) ? [[key, value]] : [])),
  );
}
