import { ASSIGN, type AssignStep } from "./assign.js";
import { BREAK, type BreakStep } from "./break.js";
import { CALL, type CallStep } from "./call.js";
import { CONTINUE, type ContinueStep } from "./continue.js";
import { CONTRACT, type ContractStep } from "./contract.js";
import type { StepDescription } from "./description.js";
import { EACH, type EachStep } from "./each.js";
import { FAIL, type FailStep } from "./fail.js";
import { IF, type IfStep } from "./if.js";
import { INPUT, type InputStep } from "./input.js";
import { MODEL, type ModelStep } from "./model.js";
import { OUTPUT, type OutputStep } from "./output.js";
import { PARALLEL, type ParallelStep } from "./parallel.js";
import { RETURN, type ReturnStep } from "./return.js";
import { SWITCH, type SwitchStep } from "./switch.js";
import { TOOL, type ToolStep } from "./tool.js";
import { TRY, type TryStep } from "./try.js";
import { WHILE, type WhileStep } from "./while.js";
import { YIELD, type YieldStep } from "./yield.js";

export type * from "./assign.js";
export type * from "./break.js";
export type * from "./call.js";
export type * from "./continue.js";
export type * from "./contract.js";
export type * from "./each.js";
export type * from "./fail.js";
export type * from "./if.js";
export type * from "./input.js";
export type * from "./model.js";
export type * from "./output.js";
export type * from "./parallel.js";
export type * from "./return.js";
export type * from "./switch.js";
export type * from "./tool.js";
export type * from "./try.js";
export type * from "./while.js";
export type * from "./yield.js";

export type Step =
  | ModelStep
  | ToolStep
  | CallStep
  | InputStep
  | AssignStep
  | OutputStep
  | ContractStep
  | IfStep
  | SwitchStep
  | WhileStep
  | EachStep
  | ParallelStep
  | TryStep
  | YieldStep
  | ReturnStep
  | BreakStep
  | ContinueStep
  | FailStep;

export type StepKind = Step["kind"];

export type StepOf<Kind extends StepKind> = Extract<Step, { readonly kind: Kind }>;

const DESCRIPTIONS = {
  model: MODEL,
  tool: TOOL,
  call: CALL,
  input: INPUT,
  assign: ASSIGN,
  output: OUTPUT,
  contract: CONTRACT,
  if: IF,
  switch: SWITCH,
  while: WHILE,
  each: EACH,
  parallel: PARALLEL,
  try: TRY,
  yield: YIELD,
  return: RETURN,
  break: BREAK,
  continue: CONTINUE,
  fail: FAIL,
};

/** The steps whose description matches, such as `StepWith<{ control: "loop" }>`. A new kind joins by its description. */
export type StepWith<Traits> = {
  [Kind in StepKind]: (typeof DESCRIPTIONS)[Kind] extends Traits ? StepOf<Kind> : never;
}[StepKind];

const BY_KIND: { readonly [Kind in StepKind]: StepDescription<StepOf<Kind>> } = DESCRIPTIONS;

export function describe<Kind extends StepKind>({
  kind,
}: {
  readonly kind: Kind;
}): StepDescription<StepOf<Kind>> {
  return BY_KIND[kind];
}
