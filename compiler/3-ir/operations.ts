import { CHATBOT } from "./operations/chatbot.js";
import { COLLECTIONS } from "./operations/collections.js";
import { DATES } from "./operations/dates.js";
import { FORMATS } from "./operations/formats.js";
import { NUMBERS } from "./operations/numbers.js";
import { signature, type OperandKind, type Operation, type Signature } from "./operations/operation.js";
import { TESTS } from "./operations/tests.js";
import { TEXT } from "./operations/text.js";
import { ANY, listOf, NEVER, STRING, type Type } from "./types.js";

export type { OperandKind };

const OPERATIONS = {
  ...TESTS,
  ...NUMBERS,
  ...COLLECTIONS,
  ...TEXT,
  ...FORMATS,
  ...DATES,
  ...CHATBOT,
  defaultSystemPrompt: {
    signature: signature(STRING),
    emit: { kind: "run-property", name: "defaultSystemPrompt" },
  },
  promptText: { signature: signature(STRING, "text"), emit: "promptText", neverGrows: true },
  /** Untrusted text between its tags, which it must not close. */
  quotable: { signature: signature(STRING, "text"), emit: "quotable", neverGrows: true },
  /** The items of a prompt's section over a value of an unknown type. */
  section: { signature: signature(listOf(ANY), "value"), emit: "section", neverGrows: true },
  innermostWith: { signature: signature(ANY, "text", "value"), emit: "innermostWith" },
  conversation: {
    signature: signature(ANY, "text"),
    emit: { kind: "method", of: "run", name: "conversation" },
  },
  fork: {
    signature: signature(ANY, "value"),
    emit: { kind: "method", of: "operand", name: "fork" },
    neverGrows: true,
  },
} satisfies Record<string, Operation>;

export type OperationName = keyof typeof OPERATIONS;

export const OPERATION_NAMES: readonly OperationName[] = Object.keys(OPERATIONS).filter(
  (name): name is OperationName => name in OPERATIONS,
);

export function operationNamed(name: OperationName): Operation {
  return OPERATIONS[name];
}

export function signatureOf(
  name: OperationName,
  [first = NEVER, second = NEVER]: readonly Type[],
): Signature {
  const { signature } = operationNamed(name);
  return typeof signature === "function" ? signature(first, second) : signature;
}

export function operandKind({ takes }: Signature, position: number): OperandKind {
  return takes[position] ?? takes.at(-1) ?? "value";
}
