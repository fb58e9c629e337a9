import {
  ArrowRight,
  BookOpen,
  CircleDashed,
  CirclePlus,
  Columns3,
  Combine,
  CornerDownLeft,
  GitBranch,
  Hourglass,
  ListOrdered,
  LogOut,
  MessageCircleQuestionMark,
  MessageSquare,
  MessagesSquare,
  OctagonX,
  Package,
  Play,
  Repeat,
  Route,
  SkipForward,
  Sparkles,
  Split,
  SquareArrowOutUpRight,
  Tag,
  User,
  Users,
  Variable,
  Wrench,
  type LucideIcon,
} from "lucide-react";
import type { KeywordName } from "../../compiler/2-lower/agentspex/steps/names.js";
import type { Item } from "./outline.js";

/** How a kind of step or agent looks, and what a new one says. */
export interface Kind {
  readonly icon: LucideIcon;
  /** Picks its colour. */
  readonly family: "model" | "effect" | "module" | "data" | "branch" | "loop" | "jump";
  readonly about: string;
  /** Absent if the palette does not offer it. */
  readonly template?: unknown;
}

export type Kinds = Readonly<Record<string, Kind>>;

function kind(icon: LucideIcon, family: Kind["family"], about: string, template?: unknown): Kind {
  return { icon, family, about, template };
}

export const STEP_KINDS: Readonly<Record<KeywordName, Kind>> = {
  task: kind(Sparkles, "model", "Asks the model, in a conversation of its own", {
    task: { instruction: "Say what to do" },
  }),
  step: kind(MessagesSquare, "model", "Asks the model, in the file's shared conversation", {
    step: { instruction: "Say what to do" },
  }),
  tool: kind(Wrench, "effect", "Calls a tool, with no model call", {
    tool: { name: "fs_read", arguments: { path: "notes.md" } },
  }),
  input: kind(MessageCircleQuestionMark, "effect", "Asks a person", {
    input: { prompt: "What would you like?" },
  }),
  wait: kind(Hourglass, "effect", "Waits for a time or an event", { wait: { event: "done", timeout: "1d" } }),
  let: kind(Variable, "data", "Sets variables to the values of expressions", { let: { count: 0 } }),
  set_variable: kind(Variable, "data", "Sets a variable", { set_variable: { name: "count", value: 0 } }),
  increment: kind(CirclePlus, "data", "Adds 1 to a variable", { increment: "count" }),
  if: kind(GitBranch, "branch", "Chooses between two branches", {
    if: { condition: "prev_output", then: [] },
  }),
  switch: kind(Split, "branch", "Picks a case by a variable's value", {
    switch: { variable: "prev_output", cases: { first: [] } },
  }),
  for_each: kind(ListOrdered, "loop", "Repeats for each item of a list", {
    for_each: { variable: "item", in: ["one", "two"], steps: [] },
  }),
  while: kind(Repeat, "loop", "Repeats while a condition holds", {
    while: { condition: "prev_output != done", max_iterations: 3, steps: [] },
  }),
  parallel: kind(Columns3, "loop", "Runs steps at the same time", { parallel: [] }),
  gather: kind(Combine, "module", "Calls several modules at the same time", { gather: { calls: [] } }),
  call: kind(Package, "module", "Runs another workflow", { call: { module: "module.yaml" } }),
  return: kind(CornerDownLeft, "jump", "Leaves the file with a result", { return: "prev_output" }),
  break: kind(LogOut, "jump", "Leaves the loop", "break"),
  continue: kind(SkipForward, "jump", "Skips to the loop's next iteration", "continue"),
  fail: kind(OctagonX, "jump", "Fails the run with a message", { fail: "Say what went wrong" }),
};

/** The other forms of some steps, whose keys differ from the usual one's. */
export const STEP_VARIANTS: Kinds = {
  "wait a while": { ...STEP_KINDS.wait, about: "Waits for a length of time", template: { wait: "1h" } },
  "parallel module": {
    ...STEP_KINDS.parallel,
    about: "Calls one module for each item of a list, at the same time",
    template: { parallel: { module: "module.yaml", parameters_list: [] } },
  },
};

export const CHAT_STEP_KINDS: Kinds = {
  bot: kind(MessageSquare, "model", "Says something", { bot: "Hello!" }),
  user: kind(User, "effect", "Waits for the user's next message", "user"),
  set: kind(Variable, "data", "Sets args", { set: { name: "value" } }),
  call: kind(Package, "module", "Runs an agent, a subflow or a function", { call: "name" }),
  if: kind(GitBranch, "branch", "Chooses between two branches", { if: 'the user claims "Yes"', then: [] }),
  "else if": kind(Split, "branch", "Continues the `if` above it", {
    "else if": 'the user claims "No"',
    then: [],
  }),
  label: kind(Tag, "loop", "Marks a place to jump to", { label: "start" }),
  next: kind(ArrowRight, "loop", "Jumps to a label or a subflow", { next: "start" }),
  return: kind(CornerDownLeft, "jump", "Ends the agent", { return: "success" }),
  begin: kind(Tag, "loop", "Starts a subflow, in the older form"),
  end: kind(CornerDownLeft, "jump", "Ends a subflow, in the older form"),
};

const DESCRIPTION = "Say what this agent can do";

const AGENT_KINDS: Kinds = {
  "flow agent": kind(Route, "loop", "Follows a script", {
    type: "flow agent",
    description: DESCRIPTION,
    steps: [{ bot: "Hello!" }],
  }),
  "llm agent": kind(Sparkles, "model", "Follows a prompt", {
    type: "llm agent",
    description: DESCRIPTION,
    prompt: "Say how to help",
  }),
  "kb agent": kind(BookOpen, "data", "Answers from documents", {
    type: "kb agent",
    description: DESCRIPTION,
    faq: [{ q: "A question", a: "Its answer" }],
  }),
  "ensemble agent": kind(Users, "branch", "Picks an agent for each message", {
    type: "ensemble agent",
    description: DESCRIPTION,
    contains: [],
  }),
  "external agent": kind(SquareArrowOutUpRight, "effect", "Hands the conversation to a function", {
    type: "external agent",
    description: DESCRIPTION,
    function: "name",
  }),
};

export const KINDS: Readonly<Record<Item["role"], Kinds>> = {
  step: STEP_KINDS,
  call: { call: { ...STEP_KINDS.call, template: { module: "module.yaml" } } },
  "chat-step": CHAT_STEP_KINDS,
  agent: AGENT_KINDS,
  file: {
    workflow: kind(Play, "data", "The file's name, goal, inputs and settings"),
    chatbot: kind(Users, "data", "The file's agents"),
  },
};

const UNKNOWN = kind(CircleDashed, "jump", "There is no such kind of step");

export function kindOf({ role, kind: name }: Pick<Item, "role" | "kind">): Kind {
  return Object.hasOwn(KINDS[role], name) ? KINDS[role][name]! : UNKNOWN;
}

/** An inline style that sets the colour of a card or an icon. */
export function colorOf(family: Kind["family"]): Record<string, string> {
  return { "--family": `var(--${family})` };
}
