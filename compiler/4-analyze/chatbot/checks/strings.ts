import { textOf } from "../../../1-parse/source.js";
import { isDeclaredString } from "../../../2-lower/adl/strings.js";
import { stepsOf, testsIn } from "../../../3-ir/chatbot/walk.js";
import type { Subject } from "./subject.js";

/** What a function declares as a string is not compared with a number. */
export function checkStrings({ chatbot, agents, report }: Subject): void {
  for (const test of agents.flatMap(stepsOf).flatMap(testsIn)) {
    if (test.kind !== "compare") continue;
    const sides = [test.left, test.right];
    const text = sides.find((side) => isDeclaredString(chatbot, side));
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
