import { readsIn, type Expression, type ExpressionOf } from "./expression.js";
import type { ModelStep, Step } from "./step.js";
import type { ExampleFile } from "./steps/model.js";

/** A string is fixed: the author wrote it, so it is the same in every call. An expression varies. */
type PromptPart = string | Expression;

export function promptPartsOf(prompt: Expression): readonly PromptPart[] {
  if (prompt.kind === "text") return prompt.parts;
  return [prompt.kind === "literal" && typeof prompt.value === "string" ? prompt.value : prompt];
}

/** Text that is written if a test holds, or once for each item. */
export type PromptSection = ExpressionOf<"conditional" | "comprehension">;

/** The section that a part of a prompt is, if it is one. */
export function sectionOf(part: Expression): PromptSection | undefined {
  const isEmpty = (text: Expression | undefined): boolean => text?.kind === "literal" && text.value === "";
  if (part.kind === "conditional") return isEmpty(part.whenFalse) ? part : undefined;
  const [separator, texts] = part.kind === "apply" && part.operation === "join" ? part.operands : [];
  return texts?.kind === "comprehension" && !texts.filter && isEmpty(separator) ? texts : undefined;
}

/** The value that a quotation of untrusted text holds, or else the part itself. */
export function unquoted(part: Expression): Expression {
  return (part.kind === "apply" && part.operation === "quotable" && part.operands[0]) || part;
}

/** The key of an example's reply. */
export const EXPECTED = "expected";

export function exampleFilesOf(step: Step): ExampleFile[] {
  if (step.kind !== "model") return [];
  return step.examples.flatMap(({ documents }) => documents.flatMap(({ file }) => file ?? []));
}

/** The variables that only `attach` reads. An example may give each as a file or as a document's text, or leave it out. */
export function attachedNames({ attach, instruction }: Pick<ModelStep, "attach" | "instruction">): string[] {
  const printed = new Set(readsIn([instruction]).map(({ variable }) => variable));
  return [
    ...new Set(readsIn(attach).flatMap(({ variable }) => (printed.has(variable) ? [] : variable.name))),
  ];
}
