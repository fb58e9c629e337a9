import { NO_CUSTOM_TOOLS } from "../../../3-ir/custom-tools.js";
import { literal, withChildren, type Expression } from "../../../3-ir/expression.js";
import { mapRule } from "../../../3-ir/rules.js";
import type { Step } from "../../../3-ir/step.js";
import { ANY } from "../../../3-ir/types.js";
import type { Workflow } from "../../../3-ir/workflow.js";
import { checkGuards } from "../../checks/rules.js";
import { checkTypes } from "../../checks/types.js";
import { Analysis } from "../../index.js";
import type { Subject } from "./subject.js";

/** Rules are checked as those of a workflow's one step, in which each arg is set and has no type. */
export function checkRules({ chatbot: { file, rules }, report }: Subject): void {
  if (rules.length === 0) return;
  const span = file.span(0, 0);
  const untyped = (part: Expression): Expression =>
    part.kind === "read" && part.variable.role !== "bound"
      ? { ...part, variable: { ...part.variable, role: "bound", type: ANY } }
      : withChildren(part, untyped);
  const tool = { name: "", span };
  const step: Step = {
    kind: "tool",
    id: "",
    span,
    tool,
    arguments: [],
    rules: rules.map((rule) => mapRule(rule, untyped)),
  };
  const workflow: Workflow = {
    ...tool,
    file,
    isEntry: true,
    types: new Map(),
    typeFiles: [],
    promptFiles: new Map(),
    goal: literal("", span),
    config: new Map(),
    labels: [],
    triggers: [],
    parameters: [],
    body: [step],
  };
  const analysis = new Analysis({ entry: workflow, workflows: [workflow], customTools: NO_CUSTOM_TOOLS });
  const { liveness, policies } = analysis;
  for (const check of [checkTypes, checkGuards])
    check({ workflow, steps: [step], flow: analysis.flowOf(workflow), liveness, policies, report });
}
