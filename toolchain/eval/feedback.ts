import { asText, type Value } from "../../runtime/core/index.js";
import type { Trial } from "./evaluation.js";

/** Why a trial has its score, in words for a person or a model. It may reveal the expected answer. */
export function feedbackOn(
  { score, message, note, answer }: Pick<Trial, "score" | "message" | "note" | "answer">,
  expected: Value | undefined,
): string {
  const given = message ?? note;
  if (given !== undefined) return given;
  if (score === 1) return "right";
  const found = answer === null ? "no single answer" : (answer ?? `a score of ${score}`);
  return expected === undefined ? `got ${found}` : `expected ${asText(expected)}, got ${found}`;
}
