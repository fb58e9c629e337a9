import { toolsIn } from "../../3-ir/custom-tools.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import type { Analysis } from "../index.js";

/** A step's list can only narrow its file's, so a tool that the file leaves out is never offered. */
export function checkToolFilters({ program, configuredSteps }: Analysis, report: Report): void {
  const known = toolsIn(program);
  for (const { step, settings } of configuredSteps) {
    const [allowed, list] = [settings.names("enabledTools"), settings.expression("enabledTools")];
    if (!allowed || !list || step.kind !== "model") continue;
    const outcome =
      settings.toolsOf(step)?.length === 0 ? "this step has no tools at all" : "this step cannot use it";
    for (const { name, span } of step.tools ?? []) {
      if (allowed.includes(name) || !known.includes(name)) continue;
      report(
        "tool-filtered-out",
        span,
        `The file's \`enabled_tools\` leaves out \`${name}\`, so ${outcome}.`,
        {
          help: "A step's list narrows the file's and cannot widen it. Add the tool there too.",
          related: [{ span: list.span, message: "the allowed tools" }],
        },
      );
    }
  }
}
