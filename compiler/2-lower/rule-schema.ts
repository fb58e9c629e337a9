import * as z from "zod/mini";
import { maybe } from "../1-parse/json-schema.js";
import { anything, list, map, optional, required, text } from "../1-parse/schema.js";

/** The keys that guard tool calls, in both languages. */
export const RULES = {
  approve: optional(
    z.union([z.string(), z.array(anything)], { error: "a list of names, or of `{ tool, when }`" }),
    "The tools that wait for a person's yes: always, or as `{ tool, when }` only if the condition holds.",
  ),
  allow: optional(
    list("`{ tool, when }`"),
    "The calls of a tool that may run, as `{ tool, when }`. Its other calls are refused.",
  ),
  bind: optional(map, "By tool, the arguments that the program sets. A model neither sees nor chooses them."),
};

const tool = required(text, "The tool's name.");

export const APPROVAL = z.strictObject({
  tool,
  when: optional(text, "A call waits only if this holds. It reads the call's arguments, and variables."),
});

export const ALLOWANCE = z.strictObject({
  tool,
  when: required(text, "A call runs only if this holds. It reads the call's arguments, and variables."),
});

/** The keys in full, for editors. */
export function ruleSchemas(): Record<keyof typeof RULES, z.ZodMiniType> {
  return {
    approve: maybe(z.union([z.string(), z.array(z.union([z.string(), APPROVAL]))])),
    allow: maybe(z.array(ALLOWANCE)),
    bind: maybe(z.record(z.string(), map)),
  };
}
