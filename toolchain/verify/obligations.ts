import { excessOver } from "../../compiler/4-analyze/cost/index.js";
import { Layout } from "../../compiler/6-emit/layout.js";
import {
  emitLean,
  PRELUDE,
  type Claims,
  type LeanProgram,
  type Theorem,
} from "../../compiler/6-emit/lean/index.js";
import { Names } from "../../compiler/6-emit/lean/text.js";
import type { Report } from "../../compiler/diagnostics/diagnostic.js";
import type { CheckedProgram } from "../../compiler/project.js";
import { auditTheorems, LeanError, printed, type Audit, type Lean } from "./lean.js";
import { leaksScript, reportLeaks } from "./leaks.js";
import { spanAt } from "./positions.js";

export interface Verdict {
  readonly program: CheckedProgram;
  readonly emitted: LeanProgram;
  readonly unproved: readonly Theorem[];
}

/** A line of `Program.report`. */
type Violation = [
  theorem: Theorem,
  module: number,
  line: number,
  column: number,
  variables: number[],
  text: number[],
];

/** One Lean process has its kernel check one theorem at a time. These two shares take about as long as each other. */
const HALVES: readonly (readonly Theorem[])[] = [
  ["readsOnlySet", "endsWithin"],
  ["raceFree", "callsOnly", "meetsRequires", "guardsUntrusted"],
];

/** For fewer characters of Lean than this, a second process saves next to nothing. */
const MIN_LENGTH_TO_SHARE = 10_000;

/** Has Lean check the theorems of all the programs, and reports where each that fails does so. */
export async function checkObligations(
  lean: Lean,
  programs: readonly CheckedProgram[],
  claims: Claims,
  report: Report,
): Promise<Verdict[]> {
  const namespaces = new Names();
  const subjects = programs.map((program) => ({
    program,
    emitted: emitLean(program.analysis, new Layout(program.root), claims, namespaces),
  }));
  const length = subjects.reduce((sum, { emitted }) => sum + emitted.text.length, 0);
  const shares = lean.cores > 1 && length > MIN_LENGTH_TO_SHARE ? HALVES : [HALVES.flat()];
  const all = subjects.map(({ emitted }) => emitted);
  const outcomes = await Promise.all(shares.map((share) => checkShare(lean, all, share)));
  const verdicts = subjects.map(({ program, emitted }, index) => {
    const own = outcomes.flatMap((outcome) => outcome[index] ?? []);
    const unproved = emitted.theorems.filter((name) => !own.some(({ proved }) => proved.includes(name)));
    const error = own.find((outcome) => outcome.error !== undefined)?.error;
    if (error !== undefined && unproved.length === 0)
      throw new LeanError(`Lean could not read ${emitted.namespace}: ${error}`);
    return { program, emitted, unproved, error };
  });

  const failed = verdicts.filter(({ unproved }) => unproved.length > 0);
  const scripts = failed.flatMap(({ emitted, unproved }) => [
    `${emitted.bodyWith([])}\n#eval ${emitted.namespace}.program.report ${emitted.namespace}.permitted`,
    unproved.includes("guardsUntrusted") ? leaksScript(emitted) : "",
  ]);
  const [, ...explained] = failed.length > 0 ? await lean.check([PRELUDE, ...scripts]) : [];
  for (const [index, { program, emitted, unproved, error }] of failed.entries()) {
    const violations = printed<Violation>(explained[2 * index]);
    for (const theorem of unproved) {
      if (theorem === "guardsUntrusted" && reportLeaks(emitted, explained[2 * index + 1], report)) continue;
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
  return verdicts;
}

/** Checks some of the theorems of each program, in one process. */
function checkShare(
  lean: Lean,
  programs: readonly LeanProgram[],
  share: readonly Theorem[],
): Promise<Audit[]> {
  const subjects = programs.map((program) => ({
    namespace: program.namespace,
    body: quickToRead(program.bodyWith(share)),
    theorems: program.theorems.filter((name) => share.includes(name)),
  }));
  return auditTheorems(lean, `import Spexc.Literal\n${PRELUDE}\nset_option linter.all false`, subjects);
}

/** The same definitions, with no compiled code, which the kernel does not need, and read by `Spexc.literal`. */
export function quickToRead(source: string): string {
  return source
    .replaceAll(/^def \w+ : (?:Stmt|Calls) :=/gm, "$& literal%")
    .replaceAll(/^def /gm, "noncomputable def ");
}

function reportViolation(
  { modules }: LeanProgram,
  [theorem, index, line, column, numbers, text]: Violation,
  report: Report,
): void {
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
  if (theorem === "meetsRequires")
    report("proof-failed", span, `${detail} does not follow from what comes before.`, {
      help: "Put it under `ensures` on the step that gives the value, or test it in an `if`. It is checked at run time in any case.",
    });
}
