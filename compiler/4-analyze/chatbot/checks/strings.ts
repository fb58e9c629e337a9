import { textOf } from "../../../1-parse/source.js";
import { isDeclaredString } from "../../../3-ir/chatbot/references.js";
import { conditionsOf, stepsOf } from "../../../3-ir/chatbot/walk.js";
import { childrenOf, partsOf } from "../../../3-ir/expression.js";
import type { Subject } from "./subject.js";

/** What a function declares as a string is not compared with a number. */
export function checkStrings({ agents, report }: Subject): void {
  for (const sides of partsOf(agents.flatMap(stepsOf).flatMap(conditionsOf)).map(childrenOf)) {
    const text = sides.find(isDeclaredString);
    if (!text || !sides.some((side) => side.kind === "literal" && typeof side.value === "number")) continue;
    report(
      "string-as-number",
      text.span,
      `\`${textOf(text.span)}\` is a string, but it is compared with a number.`,
      {
        help: "Have the function give a number, or put quotes around the other side.",
      },
    );
  }
}
