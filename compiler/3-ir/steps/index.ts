import type { StepDescription } from "./description.js";
import * as kinds from "./kinds.js";

export type * from "./kinds.js";

export type Step =
  | kinds.ModelStep
  | kinds.ToolStep
  | kinds.CallStep
  | kinds.InputStep
  | kinds.WaitStep
  | kinds.NowStep
  | kinds.AssignStep
  | kinds.OutputStep
  | kinds.ContractStep
  | kinds.IfStep
  | kinds.SwitchStep
  | kinds.WhileStep
  | kinds.EachStep
  | kinds.ParallelStep
  | kinds.TryStep
  | kinds.YieldStep
  | kinds.ReturnStep
  | kinds.BreakStep
  | kinds.ContinueStep
  | kinds.FailStep;

export type StepKind = Step["kind"];

export type StepOf<Kind extends StepKind> = Extract<Step, { readonly kind: Kind }>;

const DESCRIPTIONS = {
  model: kinds.MODEL,
  tool: kinds.TOOL,
  call: kinds.CALL,
  input: kinds.INPUT,
  wait: kinds.WAIT,
  now: kinds.NOW,
  assign: kinds.ASSIGN,
  output: kinds.OUTPUT,
  contract: kinds.CONTRACT,
  if: kinds.IF,
  switch: kinds.SWITCH,
  while: kinds.WHILE,
  each: kinds.EACH,
  parallel: kinds.PARALLEL,
  try: kinds.TRY,
  yield: kinds.YIELD,
  return: kinds.RETURN,
  break: kinds.BREAK,
  continue: kinds.CONTINUE,
  fail: kinds.FAIL,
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
