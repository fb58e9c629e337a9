import type { Named } from "../../1-parse/source.js";
import type { Expression } from "../expression.js";
import type { Block, StepBase } from "../step.js";
import { PURE, type StepDescription } from "./description.js";

export interface SwitchStep extends StepBase {
  readonly kind: "switch";
  readonly subject: Expression;
  readonly cases: readonly (Named & { readonly body: Block })[];
  readonly otherwise: Block;
}

export const SWITCH = {
  operands: ({ subject }) => [subject],
  mapData: null,
  target: null,
  blocks: {
    of: ({ cases, otherwise }) => [...cases.map(({ body }) => body), otherwise],
    map: (step, change) => ({
      ...step,
      cases: step.cases.map((each) => ({ ...each, body: change(each.body) })),
      otherwise: change(step.otherwise),
    }),
    binds: null,
  },
  control: "branch",
  ...PURE,
} satisfies StepDescription<SwitchStep>;
