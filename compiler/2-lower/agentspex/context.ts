import type { Value } from "../../../runtime/core/index.js";
import type { Span } from "../../1-parse/source.js";
import { invalid, read, type Expression, type Variable } from "../../3-ir/expression.js";
import type { Step } from "../../3-ir/step.js";
import type { Workflow } from "../../3-ir/workflow.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { suggest } from "../../diagnostics/suggest.js";
import type { PromptFiles } from "../prompt-files.js";
import type { Modules } from "./modules.js";
import type { Names } from "./names.js";
import type { FileRule } from "./rules.js";
import type { Keyword } from "./steps/keyword.js";

/** The state of lowering at one place in a file. */
export interface Context {
  readonly report: Report;
  readonly names: Names;
  readonly modules: Modules;
  readonly promptFiles: PromptFiles;
  /** The kinds of step. They lower the blocks inside them, so importing them would make a cycle. */
  readonly keywords: Readonly<Record<string, Keyword>>;
  readonly file: FileLowering;
  readonly types: Workflow["types"];
  /** By tool name. */
  readonly submodules: ReadonlyMap<string, Workflow | undefined>;
  readonly rules: readonly FileRule[];
  readonly enabledSubmodules?: readonly string[];
  /** Each concurrent branch has a `prev_output` and a conversation of its own. */
  readonly previous: Variable;
  readonly conversation: Variable;
  /** Names that mean something else here, such as a comprehension's variable. */
  readonly bindings: ReadonlyMap<string, (span: Span) => Expression>;
  /** The items of the loops over literal lists around this place. */
  readonly loopItems: ReadonlyMap<Variable, readonly Value[]>;
  /** The time at which this step begins. Absent outside steps. */
  readonly now?: (span: Span) => Expression;
  readonly jumps: ReadonlySet<"break" | "continue" | "return">;
}

/** The part of it that an expression needs. */
export interface ExpressionContext extends Pick<
  Context,
  "report" | "names" | "previous" | "bindings" | "now"
> {
  readonly file: Pick<FileLowering, "adoptInput">;
  readonly modules: Pick<Modules, "joins">;
}

export interface FileLowering {
  /** Makes an input of a name that the file reads without declaring, if a caller passes it. */
  adoptInput(name: string, span: Span): Variable | undefined;
  /** The system prompt of a task that has none of its own. */
  taskPrompt(context: Context, span: Span): Expression | undefined;
  /** What must follow these steps, if they replace the system prompt. */
  afterSaving(steps: readonly Step[]): Step[];
  /** The steps that leave the file with a value, checking its `ensures` on the way. */
  leave(context: Context, value: Expression, id: string, span: Span): Step[];
}

export function lookUpName(context: ExpressionContext, name: string, span: Span): Expression | undefined {
  const binding = context.bindings.get(name);
  if (binding) return binding(span);
  const variable =
    name === "prev_output"
      ? context.previous
      : (context.names.find(name) ?? context.file.adoptInput(name, span));
  return variable && read(variable, span);
}

export function resolveName(
  context: ExpressionContext,
  name: string,
  span: Span,
  otherwise: string,
): Expression {
  return lookUpName(context, name, span) ?? reportUndefined(context, name, span, otherwise);
}

/** `otherwise` is the help when no variable has a similar name. */
export function reportUndefined(
  context: ExpressionContext,
  name: string,
  span: Span,
  otherwise?: string,
): Expression {
  if (context.names.mayBeLost(name)) return invalid(span);
  const suggestion = suggest(name, visibleNames(context));
  const help = otherwise ?? "Declare it under `parameters`, or set it with `save_as` or `let`.";
  const details = suggestion.replacement ? suggestion : { help };
  context.report("variable-undefined", span, `There is no variable \`${name}\`.`, details);
  return invalid(span);
}

export function visibleNames({ names, bindings }: ExpressionContext): string[] {
  return [...bindings.keys(), "prev_output", ...names.all];
}

export function bind<C extends ExpressionContext>(
  context: C,
  name: string,
  meaning: (span: Span) => Expression,
): C {
  return { ...context, bindings: new Map(context.bindings).set(name, meaning) };
}

export function bindVariable(context: Context, name: string, variable: Variable): Context {
  return bind(context, name, (span) => read(variable, span));
}

export function assignName(context: Context, name: string): Variable {
  return name === "prev_output" ? context.previous : context.names.assign(name);
}
