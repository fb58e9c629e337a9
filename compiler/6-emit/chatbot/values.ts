import type { Setting } from "../../../runtime/tools/custom/definitions.js";
import type { Operand, Reference, Template } from "../../3-ir/chatbot/index.js";
import {
  atom,
  infix,
  lambda,
  member,
  method,
  PRECEDENCE,
  string,
  templateLiteral,
  type Code,
} from "../typescript/code.js";
import { emitValue } from "../typescript/expressions.js";
import { Identifiers } from "../typescript/identifiers.js";

export const FLOW = atom("flow");

/** Names for the entries of a table. TypeScript would give one such as `constructor` the type that it has on any object. */
export function tableKeys(): Identifiers {
  const keys = new Identifiers();
  for (const name of Object.getOwnPropertyNames(Object.prototype)) keys.reserve(name);
  return keys;
}

export function keyOf(reference: Reference): Code {
  return string(reference.kind === "arg" ? `${reference.owner}.${reference.name}` : "");
}

export function emitOperand(operand: Operand): Code {
  return operand.kind === "literal" ? emitValue(operand.value) : read(FLOW, "get", operand);
}

/** `text` is for a reply, and `show` for a prompt. */
type Printing = "text" | "show";

export function emitTemplate(template: Template, scope: Code = FLOW, how: Printing = "text"): Code {
  return joined(template.map((part) => (typeof part === "string" ? part : read(scope, how, part))));
}

/** Text that the runtime fills in when it needs it. */
export function emitText(template: Template, how: Printing = "show"): Code {
  const text = emitTemplate(template, atom("scope"), how);
  return template.every((part) => typeof part === "string") ? text : lambda(["scope"], text);
}

/** Text with `${NAME}`s, inside a function of `run`. */
export function emitSetting(setting: Setting): Code {
  const run = atom("run");
  const parts = setting.map((part) => {
    if (typeof part === "string") return part;
    const name = string(part.name);
    return part.fallback
      ? infix(method(run, "optionalEnv", name), "??", emitSetting(part.fallback), PRECEDENCE["??"])
      : method(run, "env", name);
  });
  return joined(parts);
}

function read(scope: Code, how: "get" | Printing, reference: Reference): Code {
  if (reference.kind === "arg") return method(scope, how, keyOf(reference));
  return member(scope, reference.kind === "user-input" ? "message" : "reply");
}

function joined(parts: readonly (string | Code)[]): Code {
  if (parts.every((part) => typeof part === "string")) return string(parts.join(""));
  const [only] = parts;
  return parts.length === 1 && typeof only === "object" ? only : templateLiteral(parts);
}
