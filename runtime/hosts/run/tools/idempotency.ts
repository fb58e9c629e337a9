import { hash } from "node:crypto";
import {
  failureIn,
  isReadingMethod,
  show,
  withoutTries,
  type ToolRequest,
  type ToolSpec,
} from "../../../core/index.js";
import type { Draft, Subject } from "../../../journal/entries.js";
import { callOf, type History } from "../../../journal/history.js";

/**
 * Gives a call its key. The same request from any try at the same step has the same key until it succeeds, so a service
 * can tell a repeat from a second call. A key is computed from the journal, and need not be stored.
 */
export class IdempotencyKeys {
  private readonly successes = new Map<string, number>();
  /** The id that each step had before any move, so that its key stays the same. */
  private readonly origins = new Map<string, string>();
  /** A replay and each turn of a conversation share an id with other runs. */
  private readonly run: string;

  constructor({ setup, date, entries }: History) {
    this.run = `${setup.runId} ${date}`;
    for (const entry of entries) {
      if (entry.kind !== "move") continue;
      const pairs = entry.steps.map(([from, to]) => [withoutTries(to), this.originOf(from)] as const);
      for (const [id, origin] of pairs) this.origins.set(id, origin);
    }
    for (const entry of entries) this.follow(entry);
  }

  follow(entry: Draft): void {
    if (entry.kind !== "tool" || entry.readOnly || entry.repeatable || entry.reused) return;
    if ("error" in entry.result || failureIn(entry.request.name, entry.result.value) !== undefined) return;
    const call = this.firstCallOf(entry);
    this.successes.set(call, (this.successes.get(call) ?? 0) + 1);
  }

  /** In the form of a UUID of version 4, which some services require. */
  of(subject: Subject): string {
    const call = this.firstCallOf(subject);
    const digest = hash("sha256", `${this.run} ${call} ${this.successes.get(call) ?? 0}`);
    return digest.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
  }

  private firstCallOf({ step, turn, hash }: Subject): string {
    return callOf({ step: this.originOf(step), turn, hash });
  }

  private originOf(step: string): string {
    const id = withoutTries(step);
    return this.origins.get(id) ?? id;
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
