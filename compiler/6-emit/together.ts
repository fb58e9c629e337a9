import type { Analysis } from "../4-analyze/index.js";
import { ReorderRules } from "../5-optimize/reorder-rules.js";
import type { CheckedChatbot, CheckedProgram } from "../project.js";
import { workflowsOf } from "./chatbot/tools.js";

/** How a module is overlapped depends on all the programs that are built with it. */
export function reorderRulesOf(programs: readonly (CheckedProgram | CheckedChatbot)[]): ReorderRules {
  return new ReorderRules(analysesOf(programs).flatMap(({ configuredSteps }) => configuredSteps));
}

export function analysesOf(programs: readonly (CheckedProgram | CheckedChatbot)[]): Analysis[] {
  return programs.flatMap((each) => ("chatbot" in each ? workflowsOf(each.chatbot) : each.analysis));
}
