import { isAbsolute, join } from "node:path";
import type { CallSite, ValueMap } from "../../core/index.js";
import type { Env } from "../../files/env.js";
import type { Spend } from "../../journal/history.js";
import { localDirOf, type Store } from "../../storage/store.js";
import type { ChatProgram } from "../chat/index.js";
import type { Launch, Program } from "../library/launch.js";
import type { Options } from "../library/options.js";
import type { Schedule } from "./triggers/cron.js";
import type { Webhook } from "./triggers/signatures.js";
import type { Versioned } from "../versions.js";

interface Source {
  /** The path of its YAML file. */
  readonly source: string;
  readonly env: (runId: string) => Env;
}

interface Served extends Source, Versioned {
  /** What URLs and MCP call it. */
  readonly name: string;
}

/** All that a run needs of its workflow once it has begun. */
export interface WorkflowVersion extends Source, Program {
  /** The file and line of a failure. */
  placeOf(site: CallSite): string | undefined;
}

export interface ServedWorkflow extends Served, WorkflowVersion {
  readonly description: string;
  /** JSON Schemas. */
  readonly inputs: ObjectSchema;
  readonly result: ValueMap;
  readonly schedules: readonly Schedule[];
  readonly webhooks: readonly Webhook[];
}

export interface ServedChatbot extends Served, ChatProgram {}

export type ObjectSchema = {
  readonly type: "object";
  readonly properties: Readonly<Record<string, ValueMap>>;
  readonly required: string[];
  readonly additionalProperties?: false;
};

/** What the server's flags say about every run. */
export type RunSettings = Pick<
  Options,
  "overrides" | "budget" | "concurrency" | "replies" | "sandbox" | "allowNetwork" | "allowedHosts" | "mounts"
> &
  Pick<Launch, "image">;

export function chatFolderOf(folder: string, name: string): string {
  return join(folder, "chats", encodeURIComponent(name).replaceAll(".", "%2E"));
}

/** The folders of this machine that hold a server's data. */
export function foldersOf(store: Store, folder: string): string[] {
  return [localDirOf(store, folder), ...(isAbsolute(store.location) ? [join(store.location, folder)] : [])];
}

/** The names of the programs that a token is limited to. */
export type Scope = ReadonlySet<string>;

export function limitedTo<T>(
  scope: Scope | undefined,
  programs: ReadonlyMap<string, T>,
): ReadonlyMap<string, T> {
  return scope ? new Map([...programs].filter(([name]) => scope.has(name))) : programs;
}

export interface LogFields {
  readonly run?: string;
  readonly program?: string;
  readonly status?: string;
  readonly usage?: Spend;
  /** The end of the message, if it may quote a customer. Only a log for people has it. */
  readonly detail?: string;
}

/** Writes a line for whoever runs the server. A message that is not just information starts with `warning: ` or `error: `. */
export type Log = (message: string, fields?: LogFields) => void;
