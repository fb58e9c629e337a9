import { textOf, type Span } from "../../1-parse/source.js";
import { customNamesIn } from "../../3-ir/custom-tools.js";
import type { ConfiguredStep } from "../../3-ir/settings.js";
import { BUILT_IN_TOOLS } from "../../3-ir/tools.js";
import { stepsIn } from "../../3-ir/walk.js";
import { ReorderRules } from "../../5-optimize/reorder-rules.js";
import { overlap } from "../../5-optimize/index.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import type { Analysis } from "../index.js";

/** A prompt with one of these words probably wants its tools. */
const MENTIONS_TOOLS = new RegExp(
  `\\b(tools?|files?|folder|directory|save|search|browse|download|fetch|execute|run|shell|repository|${BUILT_IN_TOOLS.join("|")})\\b`,
  "i",
);

/** Points to steps that wait for each other only because they are offered tools. */
export function hintAtOverlap({ program, liveness, configuredSteps }: Analysis, report: Report): void {
  const candidates = new Set<Span>();
  const isCandidate = ({ step, settings }: ConfiguredStep): boolean =>
    step.kind === "model" &&
    !settings.toolsOf(step) &&
    !settings.readsInlineCalls &&
    !MENTIONS_TOOLS.test(textOf(step.instruction.span));
  const others = configuredSteps.filter((each) => !(isCandidate(each) && candidates.add(each.step.span)));
  // A program that brings tools of its own wants them used.
  if (candidates.size === 0 || customNamesIn(program).length > 0) return;

  const hinted = new Set<Span>();
  for (const steps of overlap(program, liveness, new ReorderRules(others)).overlaps) {
    const [first, ...rest] = [...new Set(stepsIn(steps).map(({ span }) => span))].filter(
      (span) => candidates.has(span) && !hinted.has(span),
    );
    if (!first) continue;
    for (const span of [first, ...rest]) hinted.add(span);
    const what =
      steps.length === 1 && steps[0]?.kind === "each"
        ? "The iterations of this loop"
        : "This step and others that do not depend on it";
    report("overlap-possible", first, `${what} could run at the same time, if they were offered no tools.`, {
      help: "Give them `enabled_tools: []`, or set that under `config`.",
      related: rest.slice(0, 3).map((span) => ({ span, message: "and this one" })),
    });
  }
}
