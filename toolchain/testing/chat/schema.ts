import * as z from "zod/mini";
import { anyValue, flag, map, names, optional, required, text } from "../../../compiler/1-parse/schema.js";
import { CALLS, list, NAME, positive, SETUP } from "../schema.js";

export const CHAT_SETUP = z.strictObject({
  ...SETUP.shape,
  verified_user: optional(text, "Whose conversation it is, as `_verified_user`. Nobody's, if left out."),
  also_under: optional(names, "Other orchestration methods that must give the same conversation, or `all`."),
});

export const CHAT_TEST = z.strictObject({
  ...NAME,
  turns: required(list("turns").check(z.minLength(1, { error: "a list of turns" })), "The conversation."),
  ...CHAT_SETUP.shape,
  expect: optional(map, "What must hold of the whole conversation."),
});

const OPERATOR = z.union([z.enum(["yes", "no"]), z.boolean()]);

export const SIMULATION = z.strictObject({
  ...NAME,
  simulate: required(map, "The customer that a model plays, with `spexc test --simulate`."),
  ...z.omit(CHAT_SETUP, { also_under: true, injection: true }).shape,
  expect: required(map, "What must hold when the customer is done."),
});

export const SIMULATE = z.strictObject({
  goal: required(text, "What the customer wants."),
  temper: optional(text, "How they behave, such as: impatient, and changes the amount once."),
  knows: optional(anyValue, "The facts that they can give: a text, a list or a map."),
  max_turns: optional(positive, "How many messages they may need. 12, if left out."),
  operator: optional(
    z.union(OPERATOR.def.options, { error: "`yes` or `no`" }),
    "The operator's answer to every call that waits for approval. With none, the call keeps waiting.",
  ),
});

export const TURN = z.strictObject({
  user: optional(
    text,
    "The user's message. `/init` asks for the greeting, and `/click: NAME` is a button press.",
  ),
  wait: optional(text, "How long the user stays silent: seconds, or such as 90s, 5m or 1h."),
  person: optional(text, "What the person says to whom the conversation is handed over."),
  hand_back: optional(z.literal(true, { error: "true" }), "That person hands the conversation back."),
  event: optional(map, "An event for the workflow that the conversation waits for, as {name, payload}."),
  new_conversation: optional(flag, "The message begins another conversation of the same user."),
  model: optional(
    map,
    "How the model understands the turn, by agent. An agent that is left out declines it.",
  ),
  tools: SETUP.shape.tools,
  operator: optional(
    z.union([OPERATOR, z.array(OPERATOR)], { error: "`yes`, `no` or a list of those" }),
    "The operator's answer to each call that waits for approval. With none, the turn keeps waiting.",
  ),
  bot: optional(anyValue, "What the bot's replies must match: a list of them, or all as one text."),
  expect: optional(map, "What else must hold after the turn."),
});

export const TURN_EVENT = z.strictObject({
  name: required(text, "The event's name."),
  payload: optional(anyValue, "Its payload."),
});

const STATUSES = [
  "running",
  "complete",
  "paused",
  "restart",
  "correction",
  "another",
  "neither",
  "later",
  "quit",
  "exit",
  "person",
  "amend",
  "fallback",
] as const;

export const UNDERSTANDING = z.strictObject({
  bot: optional(
    text,
    "The agent's reply. That of an ensemble or a flow is what the model says aside, such as help.",
  ),
  data: optional(map, "The values that the message gives for the agent's args."),
  holds: optional(
    z.union([text, z.array(text)], { error: "a list of texts" }),
    "The conditions that hold: one example of each intent, and a part of each one in prose.",
  ),
  status: optional(
    z.enum(STATUSES, { error: `one of ${STATUSES.join(", ")}` }),
    "`running`, if left out, which for a flow is an answer. `exit` ends the conversation, `person` asks for one, and `fallback` is a message that is not understood.",
  ),
  calls: optional(
    list("calls"),
    "The functions that an LLM agent calls before it replies, each as {name, arguments}.",
  ),
  from: optional(
    z.union([text, z.array(text)], { error: "a text, or a list of texts" }),
    "A part of each passage that a KB agent answers from. It declines if none that was found has it.",
  ),
  aside: optional(
    text,
    "What the model says as this agent reads the message, before any other agent replies.",
  ),
  refusal: optional(text, "What a guardrail says, as it turns the message or the reply away."),
  fail: optional(text, "The error with which the agent's own request fails."),
  language: optional(text, "The code of the user's language, or `same` for that of the scripted lines."),
  lines: optional(map, "Scripted lines, each with its translation."),
});

export const CHAT_EXPECT = z.strictObject({
  args: optional(map, "By `agent.arg`: what its value must match."),
  agent: optional(anyValue, "The agent that holds the conversation, or null for none."),
  closed: optional(z.boolean({ error: "true or false" }), "Whether a policy has ended the conversation."),
  handed_over: optional(flag, "Whether a person has the conversation."),
  ...CALLS,
});

export const TURN_EXPECT = z.strictObject({
  failure: optional(anyValue, "The turn must fail, with a message that holds this."),
  ...CHAT_EXPECT.shape,
});
