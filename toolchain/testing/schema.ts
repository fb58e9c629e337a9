import * as z from "zod/mini";
import { anyValue, map, names, optional, required, text } from "../../compiler/1-parse/schema.js";

export const list = (noun: string): z.ZodMiniArray => z.array(z.unknown(), { error: `a list of ${noun}` });
export const positive = z.int({ error: "a whole number" }).check(z.gte(1, { error: "1 or more" }));

export const SETUP = z.strictObject({
  env: optional(map, "The environment. A test sees no other variable."),
  tools: optional(map, "What tools return, by the tool's name: a rule, or a list of rules."),
  real_tools: optional(names, "The sandboxed tools and the program's own functions that run for real."),
  injection: optional(map, "An instruction in an input or a tool's result, which the model obeys."),
});

export const INJECTION = z.strictObject({
  text: required(text, "The instruction. A step whose request contains it obeys it, and passes it on."),
  call: required(
    z.union([map, list("calls")], { error: "a call, or a list of calls" }),
    "What it asks for, as {name, arguments}. `{{seen}}` in an argument is all that the model has read.",
  ),
});

export const CALL = z.strictObject({
  name: required(text, "The tool or function."),
  arguments: optional(map, "Its arguments."),
});

export const WORKFLOW_SETUP = z.strictObject({
  inputs: optional(map, "The workflow's inputs."),
  files: optional(map, "What the workspace starts with, by path: a text, or {from: PATH}."),
  replies: optional(
    z.union([map, list("rules"), z.string()], { error: "a map, a list of rules or a file's path" }),
    "What the model says: a map by step, a list of rules, or the path of a file that holds either.",
  ),
  answers: optional(map, "What a person answers, by step: a text, or a list for several questions."),
  now: optional(text, "The date and time at which the run starts. The clock moves only while the run waits."),
  events: optional(list("events"), "The events that are sent to the run."),
  recorded: optional(text, "The folder of a run, whose results are reused where the request is the same."),
  ...SETUP.shape,
});

export const EVENT = z.strictObject({
  name: required(text, "The event's name."),
  payload: optional(anyValue, "Its payload. An empty map, if left out."),
  after: optional(text, "How long after the run's start it is sent, such as 2h or 3d. At once, if left out."),
});

const STEP = optional(text, "The steps that the rule is for. All of them, if left out.");
const TRY = optional(positive, "Which try of a step with `retry` the rule is for. All of them, if left out.");

export const REPLY_RULE = z.strictObject({
  step: STEP,
  try: TRY,
  prompt: optional(anyValue, "What the step's prompt must hold."),
  say: optional(anyValue, "The reply. A map or a list is said as JSON, and {call: ...} calls tools."),
  turns: optional(list("replies"), "A reply for each of the step's requests, in order."),
  fail: optional(text, "The error with which the request fails."),
});

export const TOOL_RULE = z.strictObject({
  step: STEP,
  try: TRY,
  with: optional(map, "What the arguments must match."),
  returns: optional(anyValue, "The result."),
  prints: optional(text, "What a chatbot's Python function prints, for the model that called it."),
  writes: optional(map, "Files that the call leaves in the workspace, by path: a text, or {from: PATH}."),
  fail: optional(text, "The error with which the call fails."),
});

export const CALLS = {
  prompts: optional(map, "By step: what its prompt must hold, each time that it runs."),
  requests: optional(
    map,
    "By step: what {model, system, tools, messages, attached} of its last request must match.",
  ),
  tool_calls: optional(map, "By tool: how often it was called, or the list of its calls' arguments."),
  refused: optional(map, "By tool: how many of its calls `allow` refused, or the list of their arguments."),
  approvals: optional(
    anyValue,
    "How many calls a person was asked to approve, or the list of those questions.",
  ),
  model_calls: optional(anyValue, "How many requests the model got."),
};

export const EXPECT = z.strictObject({
  result: optional(anyValue, "What the result must match."),
  failure: optional(anyValue, "The run must fail, with a message that holds this."),
  failed_step: optional(text, "The run must fail in this step."),
  failed_items: optional(
    anyValue,
    "The items that loops list as failures. There must be none if it is left out.",
  ),
  paused: optional(anyValue, "The run must pause, with a question or a reason that holds this."),
  waited: optional(text, "How far the clock has moved at the end, such as 72h."),
  path: optional(anyValue, "The steps that ran, by name, in the program's order."),
  steps: optional(map, "By step or branch: how often it ran."),
  files: optional(map, "By path: what the file must match at the end, or null for no file."),
  ...CALLS,
});

export const NAME = { name: required(text, "What the test shows.") };

export const WORKFLOW_TEST = z.strictObject({
  ...NAME,
  step: optional(
    text,
    "A model step to run alone. `inputs` are then its variables, and the result is its value.",
  ),
  ...WORKFLOW_SETUP.shape,
  expect: optional(map, "What must hold at the end. With no failure or pause here, the run must finish."),
});

export const TEST_FILE = z.strictObject({
  program: optional(text, "The program's path. For x.test.yaml it is x.yaml, if left out."),
  defaults: optional(map, "What every test is given, unless it gives its own."),
  tests: required(list("tests").check(z.minLength(1, { error: "a list of tests" })), "The tests."),
});
