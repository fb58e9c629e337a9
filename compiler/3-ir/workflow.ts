import type { Config, ToolSpec } from "../../runtime/core/index.js";
import type { Named, SourceFile, Span } from "../1-parse/source.js";
import type { CustomTools } from "./custom-tools.js";
import type { Expression, Variable } from "./expression.js";
import type { Block, Declared } from "./step.js";
import type { Trigger } from "./triggers.js";
import type { LabelDeclaration } from "./trust.js";
import type { NamedTypes } from "./type-notation.js";
import type { Type } from "./types.js";

/** One file, as one function. A module whose callers use it differently is one workflow for each. */
export interface Workflow {
  readonly file: SourceFile;
  readonly name: string;
  readonly span: Span;
  readonly isEntry: boolean;
  /** Tells a module's uses apart, by the result that is picked and the parameters that are passed declared text. */
  readonly variant?: string;
  /** How a model sees it, if it has a `function` block. */
  readonly tool?: ToolSignature;
  readonly types: NamedTypes;
  readonly typeFiles: readonly TypeFile[];
  /** Its prompts, their partials, and its examples, each with the places that name it. */
  readonly promptFiles: ReadonlyMap<SourceFile, readonly Span[]>;
  // The rest is filled in after the workflow is registered, so that a module can call itself.
  goal: Expression;
  config: ReadonlyMap<keyof Config, Expression>;
  parameters: readonly Parameter[];
  /** What it lists under `untrusted`, `trusted`, `private` and `public`. */
  labels: readonly LabelDeclaration[];
  /** Only an entry has any. */
  triggers: readonly Trigger[];
  /** The `prev_output` that a module starts with. */
  previousOutput?: Variable;
  returns?: Declared;
  /** It always ends in a `return`. */
  body: Block;
}

/** A file that `types` names, with those of its types that use no name from outside it, and so are the same for every reader. */
export interface TypeFile {
  readonly file: SourceFile;
  readonly span: Span;
  readonly types: NamedTypes;
  /** Where a TypeScript file declares the types that it exports. */
  readonly exports?: readonly { readonly name: string; readonly span: Span }[];
}

/** The workflow's own file, and its files of types and prompts. */
export function filesOf({ file, typeFiles, promptFiles }: Workflow): SourceFile[] {
  return [file, ...typeFiles.map((each) => each.file), ...promptFiles.keys()];
}

export interface Parameter {
  readonly variable: Variable;
  readonly span: Span;
  readonly type: Type;
  /** A `number` that is meant as an integer, judging by its default or its `function` block. */
  readonly isWhole?: boolean;
  /** A parameter without one is required. */
  readonly default?: Expression;
  /** In place of `default` for an entry file's files, which the host reads before the run. */
  readonly paths?: Expression;
  /** `implicit` is `problem_statement`, or a name that callers pass and that the file reads without declaring. */
  readonly origin: "declared" | "function" | "implicit";
}

export interface ToolSignature {
  readonly spec: ToolSpec;
  readonly span: Span;
  /** Parameters that are copied from the caller's variables. */
  readonly context: readonly (Named & { readonly isRequired: boolean })[];
}

/** An entry file and the modules that it can reach, each after its first caller. */
export interface Program {
  readonly entry: Workflow;
  readonly workflows: readonly Workflow[];
  readonly customTools: CustomTools;
  /** Its prompts mark their untrusted text already. */
  readonly isQuoted?: true;
}
