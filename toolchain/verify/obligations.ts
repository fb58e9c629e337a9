import { stepReadingPaths } from "../../compiler/4-analyze/analyses/files.js";
import { excessOver } from "../../compiler/4-analyze/cost/index.js";
import { versionsOf } from "../../compiler/5-optimize/scheduled.js";
import { Layout } from "../../compiler/6-emit/layout.js";
import {
  emitLean,
  PRELUDE,
  type Claims,
  type LeanProgram,
  type Theorem,
} from "../../compiler/6-emit/lean/index.js";
import { Names } from "../../compiler/6-emit/lean/text.js";
import { reorderRulesOf } from "../../compiler/6-emit/together.js";
import type { Report } from "../../compiler/diagnostics/diagnostic.js";
import type { CheckedChatbot, CheckedProgram } from "../../compiler/project.js";
import { LeanError, printed, type Lean } from "./lean.js";
import { leaksScript, reportLeaks } from "./leaks.js";
import { spanAt } from "./positions.js";
import { checkTheorems, type Outcome } from "./theorems.js";

export interface Subject {
  readonly program: CheckedProgram;
  readonly emitted: LeanProgram;
}

export type Verdict = Subject & Outcome;

/** A line of `Program.report`. */
type Violation = [
  theorem: Theorem,
  module: number,
  line: number,
  column: number,
  variables: number[],
  text: number[],
];

/** The Lean text of each program, as `build` would overlap it together with these chatbots. */
export function subjectsOf(
  programs: readonly CheckedProgram[],
  claims: Claims,
  chatbots: readonly CheckedChatbot[] = [],
): Subject[] {
  const namespaces = new Names();
  const reorderRules = reorderRulesOf([...programs, ...chatbots]);
  return programs.map((program) => ({
    program,
    emitted: emitLean(
      versionsOf(program.analysis, reorderRules),
      new Layout(program.root),
      claims,
      namespaces,
    ),
  }));
}

/** Has Lean check the theorems of all the programs, and reports where each that fails does so. */
export async function checkObligations(
  lean: Lean,
  subjects: readonly Subject[],
  claims: Claims,
  report: Report,
): Promise<Verdict[]> {
  const verdicts = await checkTheorems(lean, subjects);
  for (const { emitted, unproved, error } of verdicts)
    if (error !== undefined && unproved.length === 0)
      throw new LeanError(`Lean could not read ${emitted.namespace}: ${error}`);

  const failed = verdicts.filter(({ unproved }) => unproved.length > 0);
  const scripts = failed.flatMap(({ emitted, unproved }) => [
    `${emitted.bodyWith([])}\n#eval ${emitted.namespace}.program.report ${emitted.namespace}.permitted\n#eval reportOverlaps ${emitted.namespace}.overlaps`,
    unproved.includes("guardsUntrusted") ? leaksScript(emitted) : "",
  ]);
  const [, ...explained] = failed.length > 0 ? await lean.check([PRELUDE, ...scripts]) : [];
  for (const [index, { program, emitted, unproved, error }] of failed.entries()) {
    const violations = printed<Violation>(explained[2 * index]);
    for (const theorem of unproved) {
      if (theorem === "guardsUntrusted" && reportLeaks(emitted, explained[2 * index + 1], report)) continue;
      if (theorem === "endsWithin" && unproved.includes("boundsHold")) continue;
      const own = violations.filter(([name]) => name === theorem);
      for (const violation of own) reportViolation(emitted, violation, report);
      if (own.length > 0) continue;
      const { span } = program.analysis.program.entry;
      const { maxCalls } = claims;
      const excess =
        theorem === "endsWithin" && maxCalls !== undefined && excessOver(maxCalls, emitted.cost, span);
      if (excess) report("proof-failed", excess.span, excess.message);
      else report("proof-failed", span, `Lean did not accept the theorem \`${theorem}\`.`, { help: error });
    }
  }
  // The other theorems say nothing of the code on a path that is wrongly ruled out.
  return verdicts
    .map((verdict) => checkPathReads(verdict, report))
    .map((verdict) =>
      verdict.unproved.includes("rulingsHold")
        ? {
            ...verdict,
            unproved: verdict.emitted.theorems.filter(
              (name) => name !== "keepsDependencies" || verdict.unproved.includes(name),
            ),
          }
        : verdict,
    );
}

/** A run reads a path as a file by a call of `fs_file`, which is no event in Lean. */
function checkPathReads(verdict: Verdict, report: Report): Verdict {
  const { program, emitted, unproved } = verdict;
  const step = emitted.tools?.includes("fs_file") === false && stepReadingPaths(program.analysis);
  if (!step) return verdict;
  report("proof-failed", step.span, "This step can call `fs_file`, which is not permitted.", {
    help: "That tool reads a path that is attached, or that a function takes as a file.",
  });
  return { ...verdict, unproved: [...new Set([...unproved, "callsOnly" as const])] };
}

const COMPILER_FAULT = { help: "This is a fault in spexc, and not in the program. Please report it." };

function reportViolation(
  { modules, overlaps }: LeanProgram,
  [theorem, index, line, column, numbers, text]: Violation,
  report: Report,
): void {
  const overlap = theorem === "keepsDependencies" && overlaps[index];
  if (overlap)
    return report(
      "proof-failed",
      overlap.span,
      `Overlapping loses a dependency between ${overlap.subject}.`,
      COMPILER_FAULT,
    );
  const module = modules[index];
  if (!module) return;
  const span = spanAt(module.workflow, line, column);
  const detail = text.map((point) => String.fromCodePoint(point)).join("");
  for (const { name } of numbers.flatMap((number) => module.variables[number] ?? []))
    if (theorem === "readsOnlySet")
      report("proof-failed", span, `A run can come here with \`${name}\` unset.`);
    else report("proof-failed", span, `Work that runs at the same time shares \`${name}\`.`);
  const tool = detail === "*" ? "any tool" : `\`${detail}\`, which is not permitted`;
  if (theorem === "callsOnly")
    report("proof-failed", span, `This step can call ${tool}.`, {
      help: "List the tools that a model may call under `enabled_tools`.",
    });
  if (theorem === "rulingsHold")
    report(
      "proof-failed",
      span,
      "Lean cannot prove that no run takes the path that the compiler rules out here.",
      COMPILER_FAULT,
    );
  if (theorem === "boundsHold")
    report("proof-failed", span, "Lean cannot prove the compiler's bound on a list or a number here.", {
      help: "Declare a range in its type, or give the loop a fixed `limit` or `max_iterations`.",
    });
  if (theorem === "meetsRequires")
    report("proof-failed", span, `${detail} does not follow from what comes before.`, {
      help: "Put it under `ensures` on the step that gives the value, or test it in an `if`. It is checked at run time in any case.",
    });
}
