import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  Interruption,
  modelsIn,
  NoReply,
  type Effect,
  type ModelReply,
  type ModelRequest,
  type Value,
} from "../../runtime/core/index.js";
import type { EntryOf } from "../../runtime/journal/entries.js";
import { RequestHasher, shortHash } from "../../runtime/journal/hash.js";
import type { History } from "../../runtime/journal/history.js";
import { mapTexts } from "../../runtime/journal/search.js";
import { RequestFailure } from "../../runtime/model/failures.js";
import { baseUrl } from "../../runtime/model/protocols/openai/access.js";
import { routeFor } from "../../runtime/model/route.js";
import type { ReplyCache } from "../eval/runner.js";
import type { Setting } from "../eval/setting.js";
import { write } from "../system/files.js";

/**
 * The reply to each request that any run of the search has made, in a file named by the request's hash. A run's journal
 * still has the reply's usage, so it tells what the run would cost alone.
 */
export class Replies implements ReplyCache {
  private readonly underWay = new Map<string, Promise<unknown>>();

  constructor(private readonly setting: Setting) {}

  forRun(history: History | undefined): ReturnType<ReplyCache["forRun"]> {
    const made = history ? this.callsIn(history).map(({ key }) => key) : [];
    const keys = new Set(made);
    return (effect, pay) => this.reply(this.nextKey(effect.request, keys), pay);
  }

  /** The run's calls to models, each with the key of its reply. */
  callsIn(history: History): { key: string; entry: EntryOf<"model"> }[] {
    const keys = new Set<string>();
    return history.entries.flatMap((entry) => {
      if (entry.kind !== "model" || entry.reused) return [];
      const { fields, apiBase } = entry.request;
      const settings = withVariables({ fields, ...(apiBase && { apiBase }) }, history, this.setting);
      return { key: this.nextKey({ ...entry.request, ...settings }, keys), entry };
    });
  }

  /** Takes the replies of a run that was made without this cache. */
  adopt(history: History): void {
    for (const { key, entry } of this.callsIn(history))
      if (!existsSync(this.pathOf(key))) write(this.pathOf(key), JSON.stringify(entry.result));
  }

  /** A run that asks the same again, to retry or to vote, wants another sample. */
  private nextKey(request: ModelRequest, taken: Set<string>): string {
    const { script, env, secrets } = this.setting;
    const rules = { forHash: (effect: Effect) => effect, mark: (json: string) => secrets.mask(json) };
    const asked = new RequestHasher(rules).of({
      kind: "model",
      key: "",
      step: { id: "", kind: "task" },
      request,
    });
    // One name may stand for another model at another address.
    const server = script ?? baseUrl(routeFor({ ...request, model: modelsIn(request.model)[0] }, env));
    for (let sample = 1; ; sample += 1) {
      const key = shortHash(secrets.mask(`${server} ${asked} ${sample}`));
      if (taken.size < taken.add(key).size) return key;
    }
  }

  private async reply(key: string, pay: () => Promise<ModelReply>): Promise<ModelReply> {
    const path = this.pathOf(key);
    while (this.underWay.has(key)) await this.underWay.get(key);
    if (existsSync(path)) return JSON.parse(readFileSync(path, "utf8"));
    const paid = pay().then(
      (reply) => (write(path, JSON.stringify(reply), { flush: true }), reply),
      (error: unknown) => this.pauseForOutage(error, `${path}.failed`),
    );
    this.underWay.set(
      key,
      paid.catch(() => {}).finally(() => this.underWay.delete(key)),
    );
    return await paid;
  }

  /**
   * A server that is down says nothing about a candidate, so it must not cost one its score. Some servers answer one
   * request with 500 every time, so a second command that gets it lets the step fail.
   */
  private pauseForOutage(error: unknown, marker: string): never {
    if (!(error instanceof NoReply)) throw error;
    const { cause, isGeneral, message } = error;
    if (!isGeneral && cause instanceof RequestFailure) {
      const isInternal = cause.details.status === 500;
      if (cause.kind === "rejected" || (isInternal && existsSync(marker))) throw error;
      if (isInternal) write(marker, "");
    }
    throw new Interruption(message);
  }

  private pathOf(key: string): string {
    // Some file systems ignore case.
    return join(this.setting.folder, "replies", `${Buffer.from(key, "base64url").toString("hex")}.json`);
  }
}

/** A journal has `${NAME}` in place of what the program read from the environment. */
export function withVariables<T extends Value>(recorded: T, { variables }: History, { env }: Setting): T {
  return mapTexts(recorded, (text) =>
    text.replace(/\$\{(\w+)\}/g, (whole, name: string) => (variables.has(name) && env[name]) || whole),
  );
}
