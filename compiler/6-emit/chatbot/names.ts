import { textOf } from "../../1-parse/source.js";
import type { Branch, Step, Template } from "../../3-ir/chatbot/index.js";
import { Identifiers } from "../typescript/identifiers.js";

const WORDS_IN_A_NAME = 4;

/** Names for the entries of a table. TypeScript would type one such as `constructor` as it is on every object. */
export function tableKeys(): Identifiers {
  const keys = new Identifiers();
  for (const name of Object.getOwnPropertyNames(Object.prototype)) keys.reserve(name);
  return keys;
}

/** Joins the first words of a text. */
export function nameFrom(text: Template): string {
  const fixed = text.filter((part) => typeof part === "string").join(" ");
  const words = fixed
    .toLowerCase()
    .replace(/['’]/g, "")
    .match(/[\p{L}\p{N}]+/gu) ?? ["text"];
  return words.slice(0, WORDS_IN_A_NAME).join("_");
}

export function nameOfStep(step: Step): string {
  switch (step.kind) {
    case "label":
      return step.name;
    case "bot":
      return `say_${nameFrom(step.text)}`;
    case "user":
      return "user";
    case "set":
      return ["set", ...step.assignments.slice(0, 1).map(({ target }) => target.name)].join("_");
    case "call":
    case "next":
      return `${step.kind}_${step.target.name}`;
    case "return":
      return `return_${step.outcome}`;
    case "if":
      return step.branches.slice(0, 1).map(nameOfBranch).join();
  }
}

export function nameOfBranch({ condition }: Branch): string {
  return `if_${nameFrom([textOf(condition.span).replace(/(the )?user claims/i, "")])}`;
}
