import type { Contract, StepBase } from "../step.js";
import { PURE, type StepDescription } from "./description.js";

export interface ContractStep extends StepBase, Contract {
  readonly kind: "contract";
  readonly role: "requires" | "ensures";
  /** It is about a tool's result or a person's answer, which a resumed run may get again. */
  readonly isAboutEffect?: boolean;
}

export const CONTRACT = {
  operands: ({ condition, message }) => [condition, message],
  mapData: null,
  target: null,
  blocks: null,
  control: "next",
  ...PURE,
} satisfies StepDescription<ContractStep>;
