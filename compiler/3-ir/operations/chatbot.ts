import { isSame, isSameText, order, orderText, type Value } from "../../../runtime/core/index.js";
import { ANY, BOOLEAN, NUMBER, STRING } from "../types.js";
import { signature, type Operation } from "./operation.js";

const TEST = signature(BOOLEAN, "value");
const ORDER = signature(NUMBER, "value");

/** The operations in which ADL differs from AgentSPEX: an arg may be unset, and texts are equal only as written. */
export const CHATBOT = {
  "===": { signature: TEST, emit: { kind: "operator", operator: "===" }, fold: (a, b) => a === b },
  "!==": { signature: TEST, emit: { kind: "operator", operator: "!==" }, fold: (a, b) => a !== b },
  "??": { signature: signature(ANY, "value"), emit: { kind: "operator", operator: "??" } },
  inWords: { signature: signature(STRING, "value"), emit: "inWords" },
  setArg: { signature: signature(ANY, "value"), emit: "setArg" },
  isSame: { signature: TEST, emit: "isSame", fold: isSame },
  isSameText: { signature: TEST, emit: "isSameText", fold: isSameText },
  order: { signature: ORDER, emit: "order", fold: (a, b) => unlessNaN(order(a, b)) },
  orderText: { signature: ORDER, emit: "orderText", fold: (a, b) => unlessNaN(orderText(a, b)) },
  matchesValue: { signature: TEST, emit: "matchesValue", second: "pattern" },
} satisfies Record<string, Operation>;

function unlessNaN(number: number): Value | undefined {
  return Number.isNaN(number) ? undefined : number;
}
