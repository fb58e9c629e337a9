import { hash } from "node:crypto";
import { failureIn, isReadingMethod, show, type ToolRequest, type ToolSpec } from "../../../core/index.js";
import type { Draft, Subject } from "../../../journal/entries.js";
import { callOf, type History } from "../../../journal/history.js";

/**
 * Gives a call its key. The same request from any try at the same step has the same key until it succeeds, so a service
 * can tell a repeat from a second call. A key is computed from the journal, and need not be stored.
 */
export class IdempotencyKeys {
  private readonly successes = new Map<string, number>();
  /** A replay and each turn of a conversation share an id with other runs. */
  private readonly run: string;

  constructor({ setup, date, entries }: History) {
    this.run = `${setup.runId} ${date}`;
    for (const entry of entries) this.follow(entry);
  }

  follow(entry: Draft): void {
    if (entry.kind !== "tool" || entry.readOnly || entry.repeatable || entry.reused) return;
    if ("error" in entry.result || failureIn(entry.request.name, entry.result.value) !== undefined) return;
    this.successes.set(callOf(entry), (this.successes.get(callOf(entry)) ?? 0) + 1);
  }

  /** In the form of a UUID of version 4, which some services require. */
  of(subject: Subject): string {
    const call = callOf(subject);
    const digest = hash("sha256", `${this.run} ${call} ${this.successes.get(call) ?? 0}`);
    return digest.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
  }
}

/**
 * Whether the call acts once, however often it is made with one key. Any server may ignore the key, so for a POST only
 * the author can say that.
 */
export function actsOncePerKey(
  spec: ToolSpec | undefined,
  request: ToolRequest,
  isOfProgram: boolean,
): boolean {
  if (!spec?.isHttp) return spec?.keyParameter !== undefined;
  const { method = null, idempotent } = request.arguments;
  const isPromised = idempotent === true && (isOfProgram || request.bound?.includes("idempotent") === true);
  return isPromised || isReadingMethod(method) || /^(?:PUT|DELETE)$/.test(show(method));
}
