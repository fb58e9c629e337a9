import type { Span } from "../../compiler/1-parse/source.js";
import { stepsIn } from "../../compiler/3-ir/walk.js";
import type { Workflow } from "../../compiler/3-ir/workflow.js";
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
import { isError, LeanError, printed, STANDARD_AXIOMS, type Lean, type Message } from "./lean.js";

export interface Verdict {
  readonly program: CheckedProgram;
  readonly emitted: LeanProgram;
  readonly unproved: readonly Theorem[];
}

/** A line of `Program.report`. */
type Fault = [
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
  ["raceFree", "callsOnly", "meetsRequires"],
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
    const complaint = own.find((outcome) => outcome.complaint !== undefined)?.complaint;
    if (complaint !== undefined && unproved.length === 0)
      throw new LeanError(`Lean could not read ${emitted.namespace}: ${complaint}`);
    return { program, emitted, unproved, complaint };
  });

  const failed = verdicts.filter(({ unproved }) => unproved.length > 0);
  const scripts = failed.map(
    ({ emitted }) =>
      `${emitted.bodyWith([])}\n#eval ${emitted.namespace}.program.report ${emitted.namespace}.permitted`,
  );
  const [, ...explained] = failed.length > 0 ? await lean.check([PRELUDE, ...scripts]) : [];
  for (const [index, { program, emitted, unproved, complaint }] of failed.entries()) {
    const faults = printed<Fault>(explained[index]);
    for (const theorem of unproved) {
      const own = faults.filter(([name]) => name === theorem);
      for (const fault of own) reportFault(emitted, fault, report);
      if (own.length === 0) reportUnplaced(program, emitted, theorem, claims, complaint, report);
    }
  }
  return verdicts;
}

/** Checks some of the theorems of each program, in one process. */
async function checkShare(
  lean: Lean,
  programs: readonly LeanProgram[],
  share: readonly Theorem[],
): Promise<{ proved: Theorem[]; complaint: string | undefined }[]> {
  const theoremsOf = ({ theorems }: LeanProgram): Theorem[] =>
    theorems.filter((name) => share.includes(name));
  const [opening, ...said] = await lean.check([
    `import Spexc.Literal\n${PRELUDE}\nset_option linter.all false`,
    ...programs.map((program) => quickToRead(program.bodyWith(share))),
    // Each of these waits for its theorem, so they go last, and Lean reads on while its kernel works.
    ...programs.flatMap((program) =>
      theoremsOf(program).map((theorem) => `#print axioms ${program.namespace}.${theorem}`),
    ),
  ]);
  printed(opening);
  const audits = said.splice(programs.length);
  return programs.map((program, index) => ({
    proved: theoremsOf(program).filter(() => restsOnStandardAxioms(audits.shift() ?? [])),
    complaint: said[index]?.find(isError)?.data,
  }));
}

/** The same definitions, with no compiled code, which the kernel does not need, and read by `Spexc.literal`. */
export function quickToRead(source: string): string {
  return source.replaceAll(/^def \w+ : Stmt :=/gm, "$& literal%").replaceAll(/^def /gm, "noncomputable def ");
}

/** A theorem whose proof failed rests on `sorryAx`. */
export function restsOnStandardAxioms([message]: readonly Message[]): boolean {
  if (!message || isError(message)) return false;
  const [, listed] = /depends on axioms: \[([^]*)\]/.exec(message.data) ?? [];
  return listed === undefined
    ? message.data.includes("does not depend on any axioms")
    : listed.split(",").every((name) => STANDARD_AXIOMS.includes(name.trim()));
}

function reportFault(
  { modules }: LeanProgram,
  [theorem, index, line, column, numbers, text]: Fault,
  report: Report,
): void {
  const module = modules[index];
  if (!module) return;
  const span = spanAt(module.workflow, line, column);
  const detail = text.map((point) => String.fromCodePoint(point)).join("");
  for (const { name } of numbers.flatMap((number) => module.variables[number] ?? []))
    report(
      "proof-failed",
      span,
      theorem === "readsOnlySet"
        ? `A run can come here with \`${name}\` unset.`
        : `Work that runs at the same time shares \`${name}\`.`,
    );
  if (theorem === "callsOnly")
    report(
      "proof-failed",
      span,
      `This step can call ${detail === "*" ? "any tool" : `\`${detail}\`, which is not permitted`}.`,
      {
        help: "List the tools that a model may call under `enabled_tools`.",
      },
    );
  if (theorem === "meetsRequires")
    report("proof-failed", span, `${detail} does not follow from what comes before.`, {
      help: "Put it under `ensures` on the step that gives the value, or test it in an `if`. It is checked at run time in any case.",
    });
}

function reportUnplaced(
  { analysis }: CheckedProgram,
  { cost }: LeanProgram,
  theorem: Theorem,
  { maxCalls }: Claims,
  complaint: string | undefined,
  report: Report,
): void {
  const { span } = analysis.program.entry;
  const excess = theorem === "endsWithin" && maxCalls !== undefined && excessOver(maxCalls, cost, span);
  if (excess) report("proof-failed", excess.span, excess.message);
  else report("proof-failed", span, `Lean did not accept the theorem \`${theorem}\`.`, { help: complaint });
}

/** The step, condition or parameter that Lean knows by this position. */
export function spanAt({ file, body, parameters, span }: Workflow, line: number, column: number): Span {
  const spans = [...stepsIn(body), ...parameters].map((each) => each.span);
  return (
    spans.find(({ start }) => {
      const position = file.positionAt(start);
      return position.line === line && position.column === column;
    }) ?? span
  );
}
