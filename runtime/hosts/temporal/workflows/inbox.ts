import { log, uuid4 } from "@temporalio/workflow";
import { readAnswer } from "../../../journal/answers.js";
import type { Asked, Message } from "../protocol.js";

/** The questions that a run has asked, and the signals that are not yet in the store. */
export interface Inbox {
  questions: readonly Asked[];
  readonly messages: Message[];
}

/** Anyone may have sent a signal, so its types are checked. */
type Unchecked = Readonly<Record<string, unknown>> | null | undefined;

export function acceptAnswer(inbox: Inbox, signal: Unchecked): void {
  const { id, text } = signal ?? {};
  const question = inbox.questions.find((each) => each.id === id && Date.now() <= (each.until ?? Infinity));
  if (!question) return log.warn("An answer was not taken: no question with that id waits for an answer");
  const answer = text === null ? null : typeof text === "string" ? readAnswer(question, text) : undefined;
  if (answer === undefined) return log.warn(`An answer was not taken: it is no answer to ${question.id}`);
  inbox.questions = inbox.questions.filter((each) => each !== question);
  inbox.messages.push({ kind: "answer", key: question.key, text: answer });
}

/** With a key, an event is stored once however often its activity is tried. */
export function acceptEvent(inbox: Inbox, signal: Unchecked): void {
  const { name, payload = {}, key = uuid4() } = signal ?? {};
  if (typeof name !== "string" || typeof key !== "string")
    return log.warn("An event was not taken: its `name`, and any `key`, must be text");
  inbox.messages.push({ kind: "event", name, payload, key, at: Date.now() });
}
