import { showPolynomial, valueOf } from "../check/polynomial.js";
import type { Report } from "../diagnostics/diagnostic.js";
import { Layout } from "../emit/layout.js";
import { emitLean, PRELUDE, type Claims, type LeanProgram, type Theorem } from "../emit/lean/index.js";
import { Names } from "../emit/lean/text.js";
import { stepsIn } from "../ir/walk.js";
import type { Workflow } from "../ir/workflow.js";
import type { CheckedProgram } from "../project.js";
import type { Span } from "../syntax/source.js";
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

/** Has Lean check the theorems of all the programs in one process, and reports where each that fails does so. */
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
  const [opening, ...said] = await lean.check([
    `${PRELUDE}\nset_option linter.all false`,
    ...subjects.map(({ emitted: { body } }) => withoutCode(body)),
    // Each of these waits for its theorem, so they go last, and the theorems are checked side by side.
    ...subjects.flatMap(({ emitted: { namespace, theorems } }) =>
      theorems.map((theorem) => `#print axioms ${namespace}.${theorem}`),
    ),
  ]);
  printed(opening);
  const audits = said.splice(subjects.length);
  const verdicts = subjects.map(({ program, emitted }, index) => {
    const unproved = emitted.theorems.filter(() => !restsOnStandardAxioms(audits.shift() ?? []));
    const complaint = said[index]?.find(isError)?.data;
    if (complaint !== undefined && unproved.length === 0)
      throw new LeanError(`Lean could not read ${emitted.namespace}: ${complaint}`);
    return { program, emitted, unproved, complaint };
  });

  const failed = verdicts.filter(({ unproved }) => unproved.length > 0);
  const scripts = failed.map(
    ({ emitted: { definitions, namespace } }) =>
      `${definitions}\n#eval ${namespace}.program.report ${namespace}.permitted`,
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

/** The kernel needs no compiled code, and compiling takes a third of the time that a definition does. */
function withoutCode(source: string): string {
  return source.replaceAll(/^def /gm, "noncomputable def ");
}

/** A theorem whose proof failed rests on `sorryAx`. */
function restsOnStandardAxioms([message]: readonly Message[]): boolean {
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
  const most = "calls" in cost ? valueOf(cost.calls) : undefined;
  if (theorem !== "endsWithin" || maxCalls === undefined || (most !== undefined && most <= maxCalls))
    report("proof-failed", span, `Lean did not accept the theorem \`${theorem}\`.`, { help: complaint });
  else if ("calls" in cost)
    report(
      "proof-failed",
      span,
      `A run can make ${showPolynomial(cost.calls)} model calls, and the limit is ${maxCalls}.`,
    );
  else report("proof-failed", cost.unbounded, `The model calls have no bound: ${cost.reason}.`);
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
