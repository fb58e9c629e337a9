/** `spexc/runtime/library`: runs a generated module in an application. It prints nothing and never exits. */

export { openStore, type StoreOptions } from "../../storage/open.js";
export type { Store } from "../../storage/store.js";
export type { Pruned } from "../retention/runs.js";
export type { Summary, Unreadable } from "../run-summary.js";
export { eraseConversation, listRuns, prune } from "./stored.js";
export { EventRefused } from "../waits/inbox.js";
export { readFile, type FileSource, type Given } from "./files.js";
export type * from "./options.js";
export type { PartialOf } from "../../core/index.js";
export type { ItemReport, Warning } from "../../journal/entries.js";
export type { Spend } from "../../journal/history.js";
export type { HostEvent as RunEvent, PartialEvent } from "../run/index.js";
export type { Waiting } from "../suspension.js";
export { chatResponse, type ChatOptions } from "./chat.js";
export { DueError, resume, resumeDue, run, RunError, send, start } from "./runs.js";
export type { Done, Outcome, PartlyDone, Running, Unfinished } from "./runs.js";
