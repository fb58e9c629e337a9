/** `spexc`: the compiler as a library. It reads files through the reader that it is given, and writes none. */

import type * as emitter from "./6-emit/index.js";

export { chatbotJsonSchema, configJsonSchema } from "./2-lower/adl/json-schema.js";
export { workflowJsonSchema } from "./2-lower/agentspex/json-schema.js";
export { worstCaseCalls, type Cost } from "./4-analyze/cost/index.js";
export { CATALOGUE, type Code, type Severity } from "./diagnostics/catalogue.js";
export { hasErrors, type Diagnostic } from "./diagnostics/diagnostic.js";
export { FORMATS, formatDiagnostics, type Format } from "./diagnostics/formats/index.js";
export { emitChatbotGraph } from "./6-emit/mermaid/chatbot.js";
export { emitGraph } from "./6-emit/mermaid/workflow.js";
export type { EmitOptions, EmitResult, OutputFile } from "./6-emit/index.js";
export {
  check,
  type CheckedChatbot,
  type CheckedProgram,
  type CheckOptions,
  type CheckResult,
  type InputFile,
} from "./project.js";
export type { FileReader } from "./1-parse/sources.js";

/** Turns programs that have no errors into files. The emitters are loaded only now, so a check does not wait for them. */
export const emit: typeof emitter.emit = async (...given) =>
  (await import("./6-emit/index.js")).emit(...given);
