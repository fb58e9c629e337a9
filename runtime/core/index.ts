/** `spexc/runtime`: all that emitted code imports, and the interface that hosts implement. It does no I/O. */

export * from "./config.js";
export type { Conversation } from "./conversation.js";
export * from "./errors.js";
export type * from "./host.js";
export type * from "./messages.js";
export * from "./run.js";
export type { StepOptions } from "./steps/attempt.js";
export { ContextOverflow } from "./steps/compaction.js";
export type * from "./steps/model-options.js";
export { MAX_REPAIRS } from "./steps/model-step.js";
export { schemaRequest } from "./steps/reply-format.js";
export { MAX_CALLS_PER_REPLY, readsInlineCalls } from "./steps/tool-loop.js";
export { intersection } from "./steps/toolset.js";
export { estimateTokens } from "./tokens.js";
export * from "./tool-names.js";
export * from "./values/access.js";
export * from "./values/arithmetic.js";
export * from "./values/coerce.js";
export * from "./values/collections.js";
export * from "./values/compare.js";
export * from "./values/contracts.js";
export * from "./values/literal.js";
export * from "./values/print.js";
export * from "./values/schema.js";
export * from "./values/text.js";
export * from "./values/value.js";
export * from "./workflow.js";
