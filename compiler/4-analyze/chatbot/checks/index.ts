import type { Start } from "../../../../runtime/core/index.js";
import type { Chatbot } from "../../../3-ir/chatbot/index.js";
import { reportInto, type Diagnostic } from "../../../diagnostics/diagnostic.js";
import { isPromptPart } from "../../../1-parse/sources.js";
import { reportSecrets } from "../../../diagnostics/secrets.js";
import { Cells } from "../cells.js";
import { checkArgs } from "./args.js";
import { checkCallCycles } from "./call-cycles.js";
import { checkCalls } from "./calls.js";
import { checkEnsembles } from "./ensembles.js";
import { checkFlows } from "./flows.js";
import { checkHandOffs } from "./hand-offs.js";
import { checkLoops } from "./loops.js";
import { checkOfferedFunctions } from "./offered.js";
import { checkRules } from "./rules.js";
import type { Subject } from "./subject.js";
import { checkTypes } from "./types.js";
import { checkReachability } from "./unreachable.js";

const CHECKS: readonly ((subject: Subject) => void)[] = [
  checkCalls,
  checkTypes,
  checkRules,
  checkOfferedFunctions,
  checkEnsembles,
  checkArgs,
  checkReachability,
  checkCallCycles,
  checkLoops,
  checkHandOffs,
  checkFlows,
];

/** Adds to the diagnostics from lowering the chatbot. */
export function checkChatbot(chatbot: Chatbot, diagnostics: Diagnostic[], start: Start): void {
  const report = reportInto(diagnostics);
  const agents = [...chatbot.agents.values()];
  const errors = diagnostics.filter(
    ({ severity, span }) => severity === "error" && span.file === chatbot.file,
  );
  const withErrors = new Set(
    errors.flatMap(({ span }) => agents.findLast((agent) => agent.span.start <= span.start) ?? []),
  );
  const subject = {
    chatbot,
    agents,
    withErrors,
    hasNoErrors: errors.length === 0,
    cells: new Cells(chatbot),
    start,
    report,
  };
  for (const check of CHECKS) check(subject);
  for (const file of [chatbot.file, ...chatbot.files.filter(({ path }) => isPromptPart(path))])
    reportSecrets(file, "Have a function read it from the environment", report);
}
