import { ANY, holdsFiles } from "../../3-ir/types.js";
import { rulesOf, toolArgumentsOf } from "../../3-ir/walk.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { toolsOf } from "../analyses/needs.js";
import type { Analysis } from "../index.js";
import { expectType } from "./expect.js";
import type { Subject } from "./subject.js";

/** A bound value suits its parameter. One that takes text is given any other value in its printed form. */
export function checkBindings(subject: Subject): void {
  for (const rule of subject.steps.flatMap(rulesOf)) {
    if (rule.kind !== "bind") continue;
    const { argument, type } = rule;
    const isPath = holdsFiles(subject.flow.typing.of(argument.value)) && !holdsFiles(type);
    const wanted = type.kind === "string" || isPath ? ANY : type;
    expectType(subject, argument.value, wanted, `The argument \`${argument.name}\``);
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
        if (winner && winner.span !== argument.span)
          report(
            "key-ineffective",
            argument.span,
            `\`${argument.name}\` is bound, so this value is not used.`,
            {
              help: "Leave it out.",
              related: [{ span: winner.span, message: "bound here" }],
            },
          );
      }
    }
  }
}
