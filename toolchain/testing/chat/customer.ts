/** The customer that a model plays in a simulation. */

import { readFields } from "../../../compiler/1-parse/fields.js";
import type { Span } from "../../../compiler/1-parse/source.js";
import type { YamlNode } from "../../../compiler/1-parse/yaml.js";
import type { Report } from "../../../compiler/diagnostics/diagnostic.js";
import {
  fixed,
  systemMessage,
  toJson,
  userMessage,
  varying,
  type Message,
  type Value,
  type ValueMap,
} from "../../../runtime/core/index.js";
import { writtenValueOf } from "../values.js";
import { SIMULATE } from "./schema.js";

const DEFAULT_MAX_TURNS = 12;

export interface Customer {
  /** That of `max_turns`, or else of the goal. */
  readonly limitSpan: Span;
  readonly goal: string;
  readonly temper?: string;
  readonly knows?: Value;
  readonly maxTurns: number;
  readonly operator?: "yes" | "no";
}

/** A message, or the greeting's `/init`, with what the chatbot said to it. */
export interface SpokenTurn {
  readonly user: string;
  readonly replies: readonly string[];
}

export const GREETING = "/init";

export const CUSTOMER_FORMAT: ValueMap = {
  type: "object",
  properties: { message: { type: "string" } },
  required: ["message"],
  additionalProperties: false,
};

export function readCustomer(node: YamlNode, span: Span, report: Report): Customer {
  const fields = readFields(node, SIMULATE, { name: "`simulate`", span }, report);
  const { goal, temper, knows, max_turns: maxTurns, operator } = fields;
  if (goal?.text.trim() === "") report("test-invalid", goal.span, "The customer's goal is empty.");
  return {
    limitSpan: (maxTurns ?? goal ?? node).span,
    goal: goal?.text.trim() ?? "",
    temper: temper?.text.trim(),
    knows: knows && writtenValueOf(knows),
    maxTurns: Number(maxTurns?.value ?? DEFAULT_MAX_TURNS),
    operator: operator && operatorAnswerOf(operator),
  };
}

export function operatorAnswerOf({ value }: YamlNode): "yes" | "no" {
  return value === true || value === "yes" ? "yes" : "no";
}

/** It holds the customer's own facts and the lines of the chat, and nothing of the program or of `expect`. */
export function customerPrompt({ goal, temper, knows }: Customer, turns: readonly SpokenTurn[]): Message[] {
  const instructions = [
    "You play a customer who is writing to a chatbot. Stay in that role.",
    `Your goal: ${goal}`,
    temper && `Your temper: ${temper}`,
    knows !== undefined && `What you know: ${typeof knows === "string" ? knows.trim() : json(knows)}`,
    "Type as such a person would: briefly, and not everything at once. Never make up a name, number or code. If you are asked for one that you do not know, say so.",
    'Answer with JSON: {"message": "your next message"}. Once the chatbot has done all that you came for, or you give up, answer {"message": ""} to leave.',
  ];
  const lines = turns.flatMap(({ user, replies }, index) => [
    ...(index === 0 ? [] : [`You: ${json(user)}`]),
    ...replies.map((reply) => `Chatbot: ${json(reply)}`),
  ]);
  return [
    systemMessage(fixed(instructions.filter(Boolean).join("\n"))),
    userMessage(
      varying(
        lines.length > 0 ? `The chat so far:\n${lines.join("\n")}` : "The chat is empty. You write first.",
      ),
    ),
  ];
}

function json(value: Value): string {
  return toJson(value, { ensureAscii: false });
}
