import {
  textOf as messageText,
  parseJson,
  withoutTry,
  type Effect,
  type Message,
  type Value,
} from "../../../runtime/core/index.js";
import { describeWait, waitingOf } from "../../../runtime/hosts/suspension.js";
import { keyOf, type Entry, type EntryOf, type History } from "../../../runtime/journal/index.js";
import type { Attachment, NamedValue, Passage, Question, StepDetail, StepEvent } from "./protocol.js";
import { shownQuestion } from "./questions.js";
import type { Trace } from "./retrace.js";
import { attachmentOf, attachmentsIn, namedValue, textOf } from "./text.js";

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
  const visit = trace?.visits.get(step);
  if (!trace || !visit?.watch) return { events };
  const { watch, values, sets } = visit;
  const named = (name: string, value: Value | undefined): NamedValue[] =>
    value === undefined ? [] : [namedValue(name, value)];
  const asked = trace.frontier.get(step) ?? trace.failedRequests.get(step);
  const isRecorded = entries.some((entry) => "turn" in entry && keyOf(entry) === asked?.key);
  return {
    events,
    pending: asked && !isRecorded ? requestOf(asked) : undefined,
    reads: watch.reads.flatMap((name, index) => named(name, values[index])),
    sets: [...sets].flatMap(([name, value]) => named(name, value)),
  };
}

function requestOf(effect: Effect): Passage | undefined {
  const last = effect.kind === "model" ? effect.request.messages.at(-1) : undefined;
  if (last?.role === "user") return { ...shown(last), label: "Prompt" };
  if (effect.kind !== "tool") return undefined;
  return {
    label: `Arguments of ${effect.request.name}`,
    kind: "data",
    text: textOf(effect.request.arguments),
  };
}

export function resultOf(entry: Entry | undefined): Value | undefined {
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
          : { label: "Result", kind: "data", text: textOf(result.value), files: attachmentsIn(result.value) },
      ];
      return { kind: "tool", line, title: request.name, passages, usage: result.usage };
    }
    case "input": {
      const asked = before
        .filter((each) => each.kind === "question")
        .findLast((each) => keyOf(each) === keyOf(entry));
      return questionEvent(
        line,
        { prompt: entry.request.prompt, default: asked?.default },
        entry.result ?? "",
      );
    }
    case "question": {
      const later = after.filter((each) => "turn" in each && keyOf(each) === keyOf(entry));
      if (later.some(({ kind }) => kind === "input")) return undefined;
      return questionEvent(line, shownQuestion(entry), later.find((each) => each.kind === "answer")?.text);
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

function questionEvent(
  line: number,
  question: Pick<Question, "prompt" | "arguments" | "default">,
  answer: string | undefined,
): StepEvent {
  const passages: Passage[] = [{ label: "Question", text: question.prompt }];
  for (const { name, text } of question.arguments ?? [])
    passages.push({ label: name, kind: "data", text: textOf(text) });
  if (question.default !== undefined) passages.push({ label: "Default", text: question.default });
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
  const files = (role === "user" ? message.parts : []).flatMap((part): Attachment[] => {
    if (part.kind !== "image") return part.kind === "file" ? [attachmentOf(part.file)] : [];
    return [{ name: "An image", type: /^data:([^;,]*)/.exec(part.url)?.[1] ?? "", url: part.url }];
  });
  const calls = (role === "assistant" ? message.calls : []).map((call) => `${call.name}(${call.arguments})`);
  return {
    label: role,
    text: textOf([messageText(message), ...calls].filter(Boolean).join("\n")),
    files: files.length > 0 ? files : undefined,
  };
}
