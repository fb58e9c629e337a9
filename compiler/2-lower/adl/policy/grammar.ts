/** The sentences that a policy in prose may use. The list is closed, so that no sentence is half understood. */

/**
 * `<name>` is a rule, `a|b` a choice, and a trailing `?` makes a symbol optional. `.` is the end of a sentence.
 * Case and commas do not count. The parser defines `<number>`, `<quoted>`, `<clause>` and `<message>`.
 */
export const RULES = {
  fallback: ["<reply> .", "<reply> and <limit> .", "<limit> ."],
  reply: ["<say>", "<instruction>", "<message>"],
  limit: ["after <misses> <end>", "<end> after <misses>", "if <misses> then? <end>"],
  misses: [
    "<count> consecutive? misses|tries|attempts|failures <consecutive>?",
    "fallback <count> times <consecutive>?",
    "it|this happens <count> times <consecutive>?",
  ],
  consecutive: ["in a row", "consecutively"],

  exit: [
    "<timer> <say>|<order>|<end> .",
    "<timer> <say> and <end> .",
    "<end> <timer> .",
    "<say> every <interval> up to <count> times then <end> .",
    "<message> .",
  ],
  timer: [
    "after <delay> <silence>?",
    "if <user> does not reply|respond|answer within <sinceLast>",
    "<later>",
  ],
  later: ["after another <sinceLast> <silence>?", "<sinceLast> later", "wait <sinceLast> then"],
  sinceLast: ["<delay>", "<unit>"],
  interval: ["<delay>", "<unit>"],
  delay: ["<number>|a|an <unit>"],
  unit: ["second|seconds|s|minute|minutes|min|hour|hours"],
  silence: ["of silence|inactivity"],

  say: ["<speak> <quoted>", "<speak> : <message>"],
  speak: ["say|ask|send", "reply|respond with? this?", "give a fallback message"],
  instruction: [
    "<order>",
    "<order> and|. <instruction>",
    "if <clause> <speak> <quoted> . otherwise <speak> <quoted>",
  ],
  order: [
    "ask|tell|remind <user> <clause>?",
    "ask for <clause>",
    "apologise|apologize|explain <clause>?",
    "say sorry",
  ],
  user: ["the user|customer", "them"],
  end: ["end|close|terminate the chat|conversation|session", "give up"],
  count: ["<number>"],
} as const;

export const NUMBERS = "one two three four five six seven eight nine ten".split(" ");

/** A sentence that begins with one of these is an order, and is never said to the user. */
export const ORDER_OPENERS = new Set(
  `after apologise apologize ask close end escalate explain give if otherwise remind reply respond say send tell
  terminate transfer when`.split(/\s+/),
);

/** Neither is a sentence in which one of these follows "the". */
export const ORDER_TOPICS = new Set(["bot", "chat", "conversation", "customer", "session", "user"]);

/** A sentence that begins with one of these is in the bot's own voice. */
export const MESSAGE_OPENERS = new Set(["i", "i'm", "sorry"]);

/** These could hide a second order, a count or a delay in free text. */
export const CONTROL_WORDS = new Set([
  ...NUMBERS,
  ...`after and before but each every few if once or otherwise several then times twice unless until when
  while`.split(/\s+/),
]);
