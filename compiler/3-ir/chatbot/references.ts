import { USER_INPUT } from "../../../runtime/core/index.js";
import type { Span } from "../../1-parse/source.js";
import { nearest } from "../../diagnostics/suggest.js";
import { read, readsIn, type Expression, type Variable } from "../expression.js";
import { ANY, BOOLEAN, UNTYPED_TEXT, withOrigin, type Type } from "../types.js";
import type { Agent, Callee, Outcome, Template } from "./index.js";

/**
 * Something that an expression reads from the conversation. Each is a variable of the shared expression IR, so typing,
 * constant folding and emitting need no cases for chatbots.
 */
export type Reference = { readonly span: Span } &
  /** The owner is an agent or a function. An arg may be unset, so `type` has only the origin of what is declared. */
  (
    | {
        readonly kind: "arg";
        readonly owner: string;
        readonly name: string;
        readonly type: Type;
        readonly declared?: Type;
        /** The fields that lead into a record. `declared` is then the last one's type. */
        readonly path?: readonly string[];
      }
    /** `_user_input`, and `_bot_reply`, which is the reply that an `after` guardrail judges. */
    | { readonly kind: "user-input" | "bot-reply" | "verified-user" }
    | { readonly kind: "click"; readonly button: string }
    | { readonly kind: "outcome"; readonly callee: Callee; readonly outcome: Outcome }
    /** A model decides these two. */
    | { readonly kind: "intent"; readonly examples: readonly string[] }
    | { readonly kind: "prose"; readonly text: Template }
  );

export type Arg = Reference & { readonly kind: "arg" };

export const VERIFIED_USER = "_verified_user";

export const SPECIAL_ARGS = new Map<string, "user-input" | "bot-reply" | "verified-user">([
  [USER_INPUT, "user-input"],
  ["_bot_reply", "bot-reply"],
  [VERIFIED_USER, "verified-user"],
]);

/** A name that starts with `_` needs no declaration. */
export function hasArg({ args }: Pick<Agent, "args">, name: string): boolean {
  if (args.some((arg) => arg.name === name)) return true;
  return (
    /^_[\p{L}\p{N}_]+$/u.test(name) &&
    !SPECIAL_ARGS.has(name) &&
    nearest(name, [USER_INPUT, "_bot_reply"]) === undefined
  );
}

interface ChatVariable extends Variable {
  readonly reference: Reference;
}

export function readOf(reference: Reference): Expression {
  const variable: ChatVariable = { name: reference.kind, index: -1, role: "builtin", reference };
  return read(variable, reference.span);
}

export function referenceOf(variable: Variable | ChatVariable): Reference {
  if (!("reference" in variable)) throw new Error(`${variable.name} is not a chatbot's variable`);
  return variable.reference;
}

export function referencesIn(parts: Template): Reference[] {
  return readsIn(parts.filter((part) => typeof part !== "string")).map(({ variable }) =>
    referenceOf(variable),
  );
}

export function typeOfReference(reference: Reference): Type {
  switch (reference.kind) {
    case "arg":
      return reference.type;
    case "user-input":
    case "bot-reply":
      return UNTYPED_TEXT;
    case "verified-user":
      return withOrigin(ANY, "declared");
    case "click":
    case "outcome":
    case "intent":
    case "prose":
      return BOOLEAN;
  }
}

/** The reference, if the expression only reads one. */
export function referenceIn(expression: Expression): Reference | undefined {
  return expression.kind === "read" ? referenceOf(expression.variable) : undefined;
}

/** The declared type of the arg that the expression only reads. */
export function declaredTypeOf(expression: Expression): Type | undefined {
  const reference = referenceIn(expression);
  return reference?.kind === "arg" ? reference.declared : undefined;
}
