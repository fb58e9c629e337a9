import { isDeepStrictEqual } from "node:util";
import {
  textOf as messageText,
  parseJson,
  toJson,
  withoutTry,
  type Message,
  type Value,
} from "../../../runtime/core/index.js";
import { byPosition } from "../../../runtime/hosts/run/positions.js";
import { describeWait, waitingOf } from "../../../runtime/hosts/suspension.js";
import {
  addEntry,
  keyOf,
  NO_SPEND,
  type Entry,
  type EntryOf,
  type History,
  type Spend,
} from "../../../runtime/journal/index.js";
import type { Difference, NamedValue, Passage, StepDetail, StepEvent } from "./protocol.js";
import type { Trace } from "./retrace.js";
import { textOf } from "./text.js";

/** A step's requests and results in their order, and its variables if the trace reached it. */
export function stepDetail(history: History, step: string, trace: Trace | undefined): StepDetail {
  const entries = history.entries
    .filter((entry) => entry.kind !== "inherited")
    .filter((entry) => "step" in entry && (entry.step === step || withoutTry(entry.step) === step));
  const events = entries.flatMap((entry, index) => {
    const event = eventOf(entry, entries.slice(0, index), entries.slice(index + 1));
    if (!event || !("result" in entry && "hash" in entry)) return event ?? [];
    return {
      ...event,
      ms: entry.ms,
      isReused: entry.reused !== undefined,
      isSetAside: history.effects.get(keyOf(entry)) !== entry,
    };
  });
  const { watch, values = [] } = trace?.reached.get(step) ?? {};
  if (!watch) return { events };
  const named = (name: string | undefined, value: Value | undefined): NamedValue[] =>
    name === undefined || value === undefined ? [] : [{ name, text: textOf(value) }];
  const isOpen = trace?.frontier.has(step) || trace?.failed === step || entries.at(-1)?.kind === "failure";
  const saved = isOpen ? undefined : resultOf(entries.at(-1));
  const given = trace?.saved.get(step);
  const assigned = watch.step.kind === "assign" ? trace?.assigned.get(step) : undefined;
  const sets = assigned ?? new Map([given ? [given.name, given.value] : [watch.saves, saved]]);
  const asked = trace?.frontier.get(step);
  const last =
    asked?.kind === "model" && !history.effects.has(asked.key) ? asked.request.messages.at(-1) : undefined;
  return {
    events,
    pending: last?.role === "user" ? shown(last).text : undefined,
    reads: watch.reads.flatMap((name, index) => named(name, values[index])),
    sets: [...sets].flatMap(([name, value]) => named(name, value)),
  };
}

function resultOf(entry: Entry | undefined): Value | undefined {
  if (entry?.kind === "model") return entry.result.message.text || undefined;
  if (entry?.kind === "tool") return "value" in entry.result ? entry.result.value : undefined;
  if (entry?.kind === "wait") return entry.result === null ? undefined : parseJson(entry.result);
  return entry?.kind === "input" ? entry.result?.trim() || undefined : undefined;
}

function eventOf(entry: Entry, before: readonly Entry[], after: readonly Entry[]): StepEvent | undefined {
  const { line } = entry;
  switch (entry.kind) {
    case "model":
      return modelEvent(entry, before);
    case "tool": {
      const { request, result } = entry;
      const passages: Passage[] = [
        { label: "Arguments", kind: "data", text: textOf(request.arguments) },
        "error" in result
          ? { label: "Error", kind: "error", text: textOf(result.error) }
          : { label: "Result", kind: "data", text: textOf(result.value) },
      ];
      return { kind: "tool", line, title: request.name, passages, usage: result.usage };
    }
    case "input":
      return questionEvent(line, entry.request.prompt, entry.result ?? "");
    case "question": {
      const later = after.filter((each) => "turn" in each && keyOf(each) === keyOf(entry));
      if (later.some(({ kind }) => kind === "input")) return undefined;
      return questionEvent(line, entry.prompt, later.find((each) => each.kind === "answer")?.text);
    }
    case "waiting": {
      const ended = after.find((each) => each.kind === "wait" && keyOf(each) === keyOf(entry));
      const text = describeWait(waitingOf({ id: keyOf(entry), event: entry.event, until: entry.until }));
      const payload = resultOf(ended);
      const passages: Passage[] = [{ label: ended ? "Waited" : "Waits", text }];
      if (payload !== undefined) passages.push({ label: "Event", kind: "data", text: textOf(payload) });
      return { kind: "question", line, title: "A wait", passages };
    }
    case "failure":
      return { kind: "failure", line, warning: entry.result };
    case "answer":
    case "begin":
    case "batch":
    case "call":
    case "end":
    case "env":
    case "files":
    case "inherited":
    case "now":
    case "child":
    case "fork":
    case "wait":
    case "session":
    case "toolbox":
    case "warning":
    case "window":
    case "move":
    case "withdrawal":
      return undefined;
  }
}

function questionEvent(line: number, prompt: string, answer: string | undefined): StepEvent {
  const passages: Passage[] = [{ label: "Question", text: prompt }];
  if (answer !== undefined) passages.push({ label: "Answer", kind: "reply", text: answer });
  return { kind: "question", line, title: "A person", passages };
}

function modelEvent(
  { line, step, turn, request, result }: EntryOf<"model">,
  before: readonly Entry[],
): StepEvent {
  const { messages, model } = request;
  const { text, calls } = result.message;
  const firstNew = messages.findLastIndex(({ role }) => role === "assistant" || role === "system") + 1;
  const previous = before.findLast((each) => each.kind === "model");
  const isFollowUp = previous?.step === step && previous.turn !== turn && turn !== "1";
  const earlier = isFollowUp ? [] : messages.slice(0, firstNew).map(shown);
  // Tool results are events of their own.
  const sent = messages.slice(firstNew).filter(({ role }) => role !== "tool");
  const passages = sent.map((message): Passage => ({ ...shown(message), label: "Prompt" }));
  if (text !== "" || calls.length === 0) passages.push({ label: "Reply", kind: "reply", text: textOf(text) });
  for (const call of calls)
    passages.push({ label: `Calls ${call.name}`, kind: "data", text: textOf(call.arguments) });
  return {
    kind: "model",
    line,
    title: result.model ?? model,
    earlier,
    passages,
    usage: result.usage,
    warning: result.flaw,
  };
}

function shown(message: Message): Passage {
  const { role } = message;
  const files = role === "user" ? message.parts.filter((part) => part.kind !== "text") : [];
  const names = files.map((part) => `[${part.kind === "file" ? part.file.name : "an image"}]`);
  const parts = [messageText(message), ...names].filter(Boolean);
  const calls = role === "assistant" ? message.calls : [];
  return {
    label: role,
    text: textOf([...parts, ...calls.map((call) => `${call.name}(${call.arguments})`)].join("\n")),
  };
}

interface Digest {
  name?: string;
  requests: string[];
  results: string[];
  spend: Spend;
}

/** Step by step, matched by id. */
export function compare(before: History, after: History): Difference[] {
  const [old, fresh] = [digestsOf(before), digestsOf(after)];
  return [...new Set([...old.keys(), ...fresh.keys()])].toSorted(byPosition).map((id) => {
    const [a, b] = [old.get(id), fresh.get(id)];
    return { id, name: (b ?? a)?.name, change: changeOf(a, b), before: a?.spend, after: b?.spend };
  });
}

function changeOf(before: Digest | undefined, after: Digest | undefined): Difference["change"] {
  if (!before) return "added";
  if (!after) return "removed";
  // Later requests follow from the first one's reply.
  if (before.requests[0] !== after.requests[0]) return "request";
  return isDeepStrictEqual([before.requests, before.results], [after.requests, after.results])
    ? "same"
    : "result";
}

function digestsOf({ effects }: History): Map<string, Digest> {
  const digests = new Map<string, Digest>();
  for (const entry of [...effects.values()].toSorted((a, b) => byPosition(keyOf(a), keyOf(b)))) {
    if (entry.kind === "toolbox" || entry.kind === "now") continue;
    const id = withoutTry(entry.step);
    const digest = digests.get(id) ?? { name: entry.name, requests: [], results: [], spend: NO_SPEND };
    digests.set(id, digest);
    digest.requests.push(entry.hash);
    digest.results.push(entry.kind === "failure" ? entry.result : toJson(resultOf(entry) ?? null));
    digest.spend = addEntry(digest.spend, entry);
  }
  return digests;
}
