import type { SourceFile, Span } from "../../compiler/1-parse/source.js";
import { versionsOf } from "../../compiler/5-optimize/scheduled.js";
import { Layout } from "../../compiler/6-emit/layout.js";
import { emitChatbotLean } from "../../compiler/6-emit/lean/chatbot.js";
import { emitLean } from "../../compiler/6-emit/lean/index.js";
import { reorderRulesOf } from "../../compiler/6-emit/together.js";
import type { Report } from "../../compiler/diagnostics/diagnostic.js";
import type { CheckedChatbot, CheckedProgram } from "../../compiler/project.js";
import { isError, printed, STANDARD_AXIOMS, type Lean } from "./lean.js";

export interface Proof {
  readonly name: string;
  readonly isProved: boolean;
}

/** A line of `Spexc.audit`. */
type Declaration = [name: string, [line: number, [isTheorem: boolean, axioms: string[]]]];

const MODULE = "SpexcProofs";
const EXAMPLE = "spexcExample";

/** Lets the user's files import each program by the name of its `.lean` file. */
export async function offerPrograms(
  lean: Lean,
  programs: readonly CheckedProgram[],
  chatbots: readonly CheckedChatbot[] = [],
): Promise<void> {
  for (const { module, text } of chatbots.map((each) => emitChatbotLean(each)))
    await lean.compile(module, text);
  const reorderRules = reorderRulesOf([...programs, ...chatbots]);
  for (const { analysis, root } of programs) {
    const layout = new Layout(root);
    await lean.compile(
      layout.outputOf(analysis.program.entry),
      emitLean(versionsOf(analysis, reorderRules), layout).text,
    );
  }
}

/** Checks a file of the user's own. Nothing in it may rest on more than the standard axioms. */
export async function checkProofs(lean: Lean, file: SourceFile, report: Report): Promise<Proof[]> {
  const messages = await lean.compile(MODULE, withNamedExamples(file.text));
  const errors = messages.filter(isError);
  for (const { pos, data } of errors) report("proof-failed", lineSpan(file, pos.line), data);
  if (errors.length > 0) return [];
  const [, audit] = await lean.check([
    `import Spexc.Audit\nimport ${MODULE}`,
    `#eval Spexc.audit \`${MODULE}`,
  ]);
  // `native_decide` declares an axiom of its own, which is reported at the theorem that uses it.
  const declarations = printed<Declaration>(audit).filter(([name]) => !name.includes("._native."));
  // Only Lean's warning shows a `sorry` that is in no declaration.
  for (const { pos, data } of messages)
    if (data.includes("uses `sorry`") && !declarations.some(([, [line]]) => line === pos.line))
      report("proof-failed", lineSpan(file, pos.line), "This rests on `sorry`.");
  return declarations
    .toSorted(([, [a]], [, [b]]) => a - b)
    .flatMap(([name, [line, [isTheorem, axioms]]]) => {
      const others = axioms.filter((axiom) => !STANDARD_AXIOMS.includes(axiom)).map(describeAxiom);
      const subject = name.includes(EXAMPLE) ? "This" : `\`${name}\``;
      if (others.length > 0)
        report(
          "proof-failed",
          lineSpan(file, line),
          `${subject} rests on ${[...new Set(others)].join(" and ")}.`,
          {
            help: `Only Lean's standard axioms are allowed: ${STANDARD_AXIOMS.join(", ")}.`,
          },
        );
      return isTheorem ? [{ name, isProved: others.length === 0 }] : [];
    });
}

/** An `example` leaves no declaration to audit, so each is made a definition. */
function withNamedExamples(text: string): string {
  return text.replace(
    /(?<=^ *)example(?=[\s:({[])/gm,
    (_, offset) => `noncomputable def ${EXAMPLE}${offset}`,
  );
}

function describeAxiom(name: string): string {
  if (name === "sorryAx") return "`sorry`";
  return /native_decide|ofReduceBool|trustCompiler/.test(name) ? "`native_decide`" : `the axiom \`${name}\``;
}

function lineSpan(file: SourceFile, line: number): Span {
  const start = file.offsetAt({ line, column: 1 });
  return file.span(start, start + file.lineText(line).length);
}
