/** Reading runs. `readRun(dir).effects` holds each result that counts, with its step, kind and request. */

export * from "./entries.js";
export * from "./history.js";
export { JournalError } from "./lines.js";
export { isRunning } from "./lock.js";
export { JOURNAL, readRun } from "./reader.js";
