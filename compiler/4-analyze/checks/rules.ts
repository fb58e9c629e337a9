import type { Named } from "../../1-parse/source.js";
import { partsOf, type Expression } from "../../3-ir/expression.js";
import type { Binding } from "../../3-ir/rules.js";
import { ANY, holdsFiles, itemType } from "../../3-ir/types.js";
import { rulesOf, toolArgumentsOf } from "../../3-ir/walk.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { toolsOf } from "../analyses/needs.js";
import type { Analysis } from "../index.js";
import { checkConstantCondition } from "./comparisons.js";
import { expectType } from "./expect.js";
import type { Subject } from "./subject.js";

/** Each condition can tell calls apart, and each bound value suits its parameter. */
export function checkGuards(subject: Subject): void {
  for (const rule of subject.steps.flatMap(rulesOf)) {
    if (rule.kind === "bind") checkBinding(subject, rule);
    else if (rule.when) checkCondition(subject, rule.when.condition);
  }
}

/** A parameter that takes text is given any other value in its printed form. */
function checkBinding(subject: Subject, { argument, type }: Binding): void {
  const isPath = holdsFiles(subject.flow.typing.of(argument.value)) && !holdsFiles(type);
  const wanted = type.kind === "string" || isPath ? ANY : type;
  expectType(subject, argument.value, wanted, `The argument \`${argument.name}\``);
}

function checkCondition(subject: Subject, condition: Expression): void {
  const { flow, report } = subject;
  checkConstantCondition(subject, condition);
  for (const part of partsOf([condition])) {
    const [sought, whole] = part.kind === "apply" && part.operation === "isIn" ? part.operands : [];
    if (!sought || !whole || itemType(flow.typing.of(whole)).kind === "list") continue;
    const type = flow.typing.of(sought);
    if ((type.kind === "union" ? type.members : [type]).some(({ kind }) => kind === "list"))
      report("type-mismatch", sought.span, "This is a list, so `in` would not test its items.", {
        help: "Test each with `all(... for each in ...)` or `any(...)`.",
      });
  }
}

/** No rule overrides, unnoticed, what the author wrote in another place. */
export function checkOverriddenCalls({ policies, configuredSteps }: Analysis, report: Report): void {
  for (const configured of configuredSteps) {
    const { step } = configured;
    for (const policy of policies.get(step) ?? []) {
      for (const tool of toolsOf(configured) ?? []) {
        const refusing = policy.on(tool).guards.find((each) => each.kind === "allow" && each.isUnconditional);
        const other = refusing?.rules[0]?.rule.tool;
        if (other)
          report(
            "tool-refused",
            other.span,
            `\`${tool}\` can do what \`${other.name}\` does, so all its calls are refused.`,
            {
              help: `Leave \`${tool}\` out, or give it an entry of its own in this file's \`allow\`.`,
              related: [{ span: step.span, message: "this step has it" }],
            },
          );
      }
      for (const { tool, argument } of toolArgumentsOf(step)) {
        const winner = policy.on(tool.name).bindings.get(argument.name)?.rule.argument;
        if (winner && winner.span !== argument.span) reportOverridden(argument, winner, report);
      }
    }
  }
}

export function reportOverridden({ name, span }: Named, binding: Named, report: Report): void {
  report("key-ineffective", span, `\`${name}\` is bound, so this value is not used.`, {
    help: "Leave it out.",
    related: [{ span: binding.span, message: "bound here" }],
  });
}
