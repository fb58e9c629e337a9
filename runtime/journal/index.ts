/** Reading runs. The `effects` of `readRun` hold each result that counts, with its step, kind and request. */
export { readWholeRun } from "./children.js";

export * from "./entries.js";
export * from "./history.js";
export { JournalError } from "./lines.js";
export { isRun, JOURNAL, readRun } from "./reader.js";
