import type { Block, CallStep } from "../../3-ir/step.js";
import { hasControl, stepsIn } from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import type { Analysis } from "../index.js";

/** Recursion is allowed, but only if it can end. */
export function checkRecursion({ program }: Analysis, report: Report): void {
  const finished = new Set<Workflow>();
  const visit = (workflow: Workflow, chain: readonly Workflow[]): void => {
    for (const call of certainCalls(workflow.body)) {
      for (const module of call.modules.values()) {
        if (chain.includes(module)) {
          const cycle = [...chain.slice(chain.indexOf(module)), module].map(({ name }) => name).join(" → ");
          report(
            "module-recursion",
            call.span,
            `This call is always made, so the recursion never ends: ${cycle}.`,
            { help: "Put the call inside an `if`." },
          );
        } else if (!finished.has(module)) visit(module, [...chain, module]);
      }
    }
    finished.add(workflow);
  };
  for (const workflow of program.workflows) if (!finished.has(workflow)) visit(workflow, [workflow]);
}

/** The calls that every run of the block makes. */
function certainCalls(block: Block): CallStep[] {
  const exit = block.findIndex((step) =>
    stepsIn([step]).some((inner) => hasControl(inner, "return", "fail")),
  );
  return (exit < 0 ? block : block.slice(0, exit)).flatMap((step) => {
    if (step.kind === "parallel") return step.branches.flatMap(certainCalls);
    return step.kind === "call" && !step.selector ? [step] : [];
  });
}
