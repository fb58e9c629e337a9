import * as z from "zod/mini";
import { METHODS } from "../../../runtime/core/index.js";
import { flag, ignored, list, map, optional, prompt, required, steps, text } from "../../1-parse/schema.js";
import { RULES } from "../rule-schema.js";
import { LABEL_FIELDS } from "../label-keys.js";

const matching = (pattern: RegExp, error: string): z.ZodMiniString =>
  z.string({ error }).check(z.regex(pattern, { error }));
/** People and tools put quotes around numbers. */
const number = z.union([z.number(), matching(/^-?\d*\.?\d+$/, "a number")], { error: "a number" });
const listOfText = (noun: string): z.ZodMiniType<string | (string | number | boolean)[]> =>
  z.union([z.string(), z.array(text)], { error: `a list of ${noun}` });
const textOrMap = z.union([text, map], { error: "text, or a map of keys" });
const wholeFrom = (min: 0 | 1): z.ZodMiniType<number | string> => {
  const error = `a whole number from ${min} up`;
  const digits = matching(min === 0 ? /^\d{1,15}$/ : /^[1-9]\d{0,14}$/, error);
  return z.union([z.int({ error }).check(z.gte(min, { error })), digits], { error });
};

export const PROGRAM = z.strictObject({
  tools: optional(
    listOfText("files"),
    "Python files, TypeScript files and workflows, which give the functions.",
  ),
  mcp_servers: optional(map, "MCP servers by name, whose tools are functions too."),
  hand_over: optional(
    z.union([flag, map], { error: "true, or a map of keys" }),
    "Who takes a conversation that needs a person. With `true`, the server's operator does.",
  ),
  approvals: optional(
    map,
    "What the user is told while a call waits for the operator, and how long it waits.",
  ),
  ...RULES,
  ...LABEL_FIELDS,
});

export const HAND_OVER = z.strictObject({
  function: optional(text, "The function that is given the transcript."),
  webhook: optional(text, "The URL that the transcript is posted to."),
  secret: optional(text, "What the webhook's requests are signed with, as ${NAME}."),
  say: optional(text, "What the user is told when a person takes over."),
  unavailable: optional(text, "What the user is told when the function or the webhook fails."),
  timeout: optional(
    text,
    "How long the person may stay silent before the chatbot takes over again. 1h, if left out.",
  ),
});

export const APPROVALS = z.strictObject({
  say: optional(text, "What the user is told when a call begins to wait."),
  timeout: optional(text, "How long a call waits before it is declined. 24h, if left out."),
});

const ANY_AGENT = {
  type: required(text, "`flow agent`, `llm agent`, `kb agent`, `ensemble agent` or `external agent`."),
  description: optional(text, "What it does. An ensemble chooses among its members by this."),
  fallback: optional(textOrMap, "What to do about a message that is not understood."),
  exit: optional(textOrMap, "When and how the conversation ends."),
};
const ARGS = {
  args: optional(
    z.union([z.string(), map, z.array(z.union([text, map]))], {
      error: "a list of names, or a map from names to types",
    }),
    "The values that it keeps: their names, each with a type if it has one.",
  ),
  remember: optional(
    listOfText("names"),
    "The args that are kept for each verified user, across conversations.",
  ),
};

export const AGENTS = {
  flow: z.strictObject({ ...ANY_AGENT, ...ARGS, steps: required(steps, "The steps.") }),
  llm: z.strictObject({
    ...ANY_AGENT,
    ...ARGS,
    prompt: required(prompt, "What the model is to do, or `{ file: PATH }`."),
    uses: optional(listOfText("functions"), "The functions that the model may call."),
    steps: optional(steps, "Steps that run before the model is first asked."),
  }),
  kb: z.strictObject({
    ...ANY_AGENT,
    faq: optional(list("maps with `q` and `a`"), "Questions with their answers."),
    sources: optional(listOfText("URLs and paths"), "Pages, files and folders to answer from."),
    web: optional(listOfText("URLs"), "Pages to answer from."),
    file: optional(listOfText("paths"), "Files and folders to answer from."),
  }),
  ensemble: z.strictObject({
    ...ANY_AGENT,
    ...ARGS,
    contains: required(list("agents", "agent"), "The agents to choose among."),
    steps: optional(steps, "The opening script."),
    strategy: optional(text, "How to choose a member, in prose."),
    guardrails: optional(map, "Agents that see each message before the members do, or each reply after."),
  }),
  external: z.strictObject({
    ...ANY_AGENT,
    ...ARGS,
    function: required(text, "The function that is called for each message."),
  }),
};

export const FAQ = z.strictObject({ q: required(text, "The question."), a: required(text, "Its answer.") });

export const MEMBER = z.strictObject({
  args: optional(
    map,
    "The member's args, each with the ensemble's arg that is its default, or `ref` and the one it is.",
  ),
});

export const GUARDRAILS = z.strictObject({
  before: optional(listOfText("agents"), "They see the user's message before any member does."),
  after: optional(listOfText("agents"), "They see the reply, as `_bot_reply`, before the user does."),
});

const TRIES = { tries: optional(wholeFrom(0), "How many times this applies. No limit, if left out.") };
const NO_TRIES = { tries: ignored("Only `next`, `if` and `else if` count their tries.") };
const BRANCH = {
  then: required(z.nullable(steps), "What to do if it holds."),
  else: optional(steps, "What to do if no condition of the chain holds."),
  ...TRIES,
};

/** By the key that says what the step does. */
export const STEPS = {
  bot: z.strictObject({ bot: required(text, "A reply."), ...NO_TRIES }),
  user: z.strictObject({
    user: optional(z.null({ error: "empty" }), "Waits for the user's next message."),
    ...NO_TRIES,
  }),
  set: z.strictObject({
    set: required(map, "Args, each with its new value or the arg to copy."),
    ...NO_TRIES,
  }),
  if: z.strictObject({ if: required(text, "A condition."), ...BRANCH }),
  "else if": z.strictObject({
    "else if": required(text, "The next condition of the chain above."),
    ...BRANCH,
  }),
  label: z.strictObject({ label: required(text, "Names this place, for `next`."), ...NO_TRIES }),
  next: z.strictObject({ next: required(text, "The label or subflow to jump to."), ...TRIES }),
  call: z.strictObject({
    call: required(text, "The agent, subflow or function to run."),
    args: optional(z.union([map, z.array(map)], { error: "a map of arguments" }), "Its arguments."),
    ...NO_TRIES,
  }),
  return: z.strictObject({
    return: required(text, "`success` or `error`, and after a comma a message."),
    ...NO_TRIES,
  }),
};

const ANSWER = {
  say: optional(text, "A reply, word for word."),
  write: optional(text, "An instruction from which the model writes the reply."),
  agent: optional(text, "The agent that replies."),
};
const FAREWELL = {
  farewell: optional(textOrMap, "The last reply: text, or a map with `say`, `write` or `agent`."),
};

export const RESPONSE = z.strictObject(ANSWER);

export const FALLBACK = z.strictObject({
  ...ANSWER,
  limit: optional(wholeFrom(1), "The conversation ends at this many misses in a row."),
  ...FAREWELL,
});

export const REMINDER = z.strictObject({
  after: required(text, "The silence before it: seconds, or such as 90s, 5m or 1h."),
  ...ANSWER,
});

export const EXIT = z.strictObject({
  when: optional(text, "When the conversation is over, in prose."),
  when_done: optional(textOrMap, "The reply when a member has finished and nothing more is wanted."),
  reminders: optional(list("reminders"), "What to say to a silent user."),
  close_after: optional(text, "The silence that ends the conversation: seconds, or such as 90s, 5m or 1h."),
  ...FAREWELL,
  only_when_idle: optional(flag, "Count silence only while no member holds the conversation."),
});

export const CONFIG = z.strictObject({
  bot_name: optional(text, "The name that it is served under."),
  orchestration: optional(text, `How ensembles choose a reply: ${METHODS.join(", ")}.`),
  translate: optional(flag, "Whether scripted lines follow the user's language. They do unless it is false."),
  llm: optional(map, "The models: `chat` and `embedding`."),
  llm_config: optional(map, "Another place for `llm.chat`."),
  max_tool_calls_per_step: optional(
    wholeFrom(1),
    "The most requests for one answer of an LLM agent. The last offers no functions.",
  ),
  page: optional(map, "How the chat page and its widget look."),
  slack: optional(map, "The Slack app."),
  facebook: optional(map, "The Messenger page."),
  unsafe_mode: optional(flag, "Python functions always run as they do with this on."),
});

export const MODELS = z.strictObject({
  chat: optional(map, "The model that all agents share."),
  embedding: optional(map, "The model that KB agents search with. BM25, if left out."),
});

export const EMBEDDING = z.strictObject({
  provider: optional(
    z.enum(["openai", "custom"], { error: "`openai` or `custom`" }),
    "`custom` needs `server`.",
  ),
  server: optional(text, "The URL of an OpenAI-compatible server."),
  api_key: optional(text, "Its key, as ${NAME}."),
  headers: optional(map, "Sent with each request."),
  model: optional(text, "The model's name."),
  timeout: optional(text, "How long a request may take: seconds, or such as 90s."),
});

export const SAMPLING = {
  top_p: optional(number, "Sent only if set."),
  presence_penalty: optional(number, "Sent only if set."),
  frequency_penalty: optional(number, "Sent only if set."),
  max_tokens: optional(wholeFrom(1), "Sent only if set."),
};

export const CHAT = z.strictObject({
  ...EMBEDDING.shape,
  temperature: optional(number, "Sent only if set."),
  ...SAMPLING,
});

export const PAGE = z.strictObject({
  title: optional(text, "The name that customers see."),
  color: optional(
    matching(/^#([\da-fA-F]{3}){1,2}$/, 'a colour in quotes, such as "#2456d6"'),
    "The colour of the header and the buttons.",
  ),
  url: optional(
    matching(/^https?:\/\/[^\s/]\S*$/, "an http or https URL"),
    "Where a customer goes whose pass is missing or has expired.",
  ),
});

export const SLACK = z.strictObject({
  incoming_webhook: optional(text, "The URL that replies are posted to, as ${NAME}."),
  signing_secret: optional(text, "What Slack signs its requests with, as ${NAME}."),
  bot_token: optional(text, "The token for replying where the question was asked, as ${NAME}."),
});

export const FACEBOOK = z.strictObject({
  verify_token: optional(text, "What Facebook sends to confirm the webhook, as ${NAME}."),
  secret: optional(text, "The app's secret, as ${NAME}."),
  page_access_token: optional(text, "The token for replying, as ${NAME}."),
});
