import { isCoveredBy, obtain } from "../../../runtime/core/index.js";
import type { Named } from "../../1-parse/source.js";
import type { YamlScalar } from "../../1-parse/yaml.js";
import { invalid, read, type Expression, type Variable } from "../../3-ir/expression.js";
import type { Rule } from "../../3-ir/rules.js";
import { typeOfTool } from "../../3-ir/schema-type.js";
import { configuredSteps } from "../../3-ir/settings.js";
import type { Step } from "../../3-ir/step.js";
import { toolType, type ToolType } from "../../3-ir/tools.js";
import type { Type } from "../../3-ir/types.js";
import { modulesOf, rulesOf, stepsIn } from "../../3-ir/walk.js";
import type { Program, Workflow } from "../../3-ir/workflow.js";
import { toolsOf } from "../../4-analyze/analyses/needs.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import type { ToolTable } from "../custom-tools/tool-table.js";
import { boundType, judgedTypes, type WrittenRule } from "../written-rules.js";
import { withWrittenText } from "../written-text.js";
import { lowerGuardCondition } from "./condition.js";
import { bind, type Context } from "./context.js";
import { lowerArgument } from "./text.js";
import { lowerToolName } from "./tool-names.js";

/** A rule whose tool is resolved. Its variables are resolved at each step. */
export interface FileRule {
  readonly written: WrittenRule;
  readonly tool: Named;
  readonly isModule?: boolean;
  /** Absent if there is no such tool. */
  readonly type?: ToolType;
}

export function resolveRules(
  rules: readonly WrittenRule[],
  submodules: Context["submodules"],
  tools: ToolTable,
  report: Report,
): FileRule[] {
  return rules.map((written) => {
    const { text, span } = written.tool;
    if (submodules.has(text)) {
      const spec = submodules.get(text)?.tool?.spec;
      return { written, tool: { name: text, span }, isModule: true, type: spec && typeOfTool({ spec }) };
    }
    const tool = lowerToolName(written.tool, tools, report);
    const custom = tools.find(tool.name);
    return { written, tool, type: custom ? typeOfTool(custom) : toolType(tool.name) };
  });
}

/** It needs no step, so it is a setting. */
export function isPlainApproval({ written, isModule }: FileRule): boolean {
  return written.kind === "approve" && !written.when && !isModule;
}

export function lowerRules(context: Context): Rule[] {
  return context.rules.flatMap(({ written, tool, isModule, type }): Rule[] => {
    if (!type) return [];
    if (written.kind !== "bind") {
      const when = written.when && {
        condition: lowerWhen({ ...context, now: undefined }, written.when, tool, type),
        text: written.when.text.trim(),
      };
      return [{ kind: written.kind, tool, isModule, when }];
    }
    const { key, node } = written.argument;
    const wanted = boundType(tool, type, key, context.report);
    if (!wanted) return [];
    const value = lowerArgument(context, withWrittenText(node, wanted), key.text);
    const argument = { name: key.text, span: key.span, value };
    return [{ kind: "bind", tool, isModule, argument, type: wanted }];
  });
}

function lowerWhen(outer: Context, node: YamlScalar, tool: Named, type: ToolType): Expression {
  const variables = new Map<string, Variable>();
  const withArgument = (context: Context, name: string, judged: Type): Context =>
    bind(context, name, (span) => {
      if (!outer.names.findRare(name) && !outer.bindings.has(name))
        return read(
          obtain(variables, name, () => ({ ...outer.names.fresh(name, "bound"), type: judged })),
          span,
        );
      outer.report(
        "name-ambiguous",
        span,
        `\`${name}\` is both an argument of \`${tool.name}\` and a variable.`,
        {
          help: "Rename the variable.",
        },
      );
      return invalid(span);
    });
  const context = [...judgedTypes(type)].reduce((inner, each) => withArgument(inner, ...each), outer);
  return lowerGuardCondition(context, node);
}

/** Leaves each step the rules about the tools that it can reach, so that no other step reads their variables. */
export function narrowRules(program: Program): void {
  const steps = program.workflows.flatMap(({ body }) => stepsIn(body));
  if (steps.every((step) => rulesOf(step).length === 0)) return;
  const lists = new Map<Step, (readonly string[] | undefined)[]>();
  for (const each of configuredSteps(program)) obtain(lists, each.step, () => []).push(toolsOf(each));
  const reaches = (step: Step, rule: Rule, seen: Set<Workflow>): boolean => {
    const { name } = rule.tool;
    const isOwn = rule.isModule
      ? step.kind === "model" && step.submodules.some(({ module }) => module.tool?.spec.name === name)
      : lists.get(step)?.some((tools) => tools?.some((tool) => isCoveredBy([name], tool, true)) ?? true);
    const reachesIn = (module: Workflow): boolean =>
      !seen.has(module) && stepsIn(module.body).some((inner) => reaches(inner, rule, seen.add(module)));
    return isOwn || modulesOf(step).some(({ module }) => reachesIn(module));
  };
  for (const step of steps)
    if ("rules" in step) step.rules = step.rules?.filter((rule) => reaches(step, rule, new Set()));
}
