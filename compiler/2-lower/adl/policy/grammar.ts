/** The sentences that a policy in prose may use. The list is closed, so that no sentence is half understood. */

/**
 * `<name>` is a rule, `a|b` a choice, and a trailing `?` makes a symbol optional. `.` is the end of a sentence.
 * Case and commas do not count. The parser defines `<number>`, `<quoted>`, `<clause>` and `<message>`.
 */
export const RULES = {
  fallback: ["<reply> .", "<reply> and <limit> .", "<limit> ."],
  reply: ["<say>", "<instruction>", "<message>"],
  limit: ["after|if <misses> then? <farewell>? <end>", "<end> after <misses>"],
  farewell: ["<say> and"],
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

const words = (list: string): ReadonlySet<string> => new Set(list.split(/\s+/));

export const NUMBERS = "one two three four five six seven eight nine ten".split(" ");

// Text outside the grammar is said to the user unless these lists show that it is an order, which is then an error.

/** A sentence that begins with one of these is an order. */
export const ORDER_OPENERS = words(
  "after ask explain if list otherwise output reply respond say state tell when",
);

/** Verbs that always instruct the bot, even after "please". */
export const BOT_VERBS =
  words(`acknowledge admit apologise apologize decline empathise empathize escalate guess
  mention reassure`);

/** These begin an order, unless the sentence is addressed to the user. */
export const ORDER_VERBS =
  words(`answer ask check clarify close disconnect display encourage end exit explain express
  finish give greet guide hand hang inform invite leave let list notify nudge offer prompt provide quit recommend
  redirect remind repeat reply request respond route say send show steer stop suggest tell terminate thank transfer
  use warn wish wrap`);

/** What may stand before such a verb, as an adverb may. */
export const BEFORE_VERB = words(
  "always and do don't first just must never not otherwise please should then you",
);

/** Pairs of words that only an order has. */
export const ORDER_PHRASES =
  words(`ask_them don't_say for_clarification inform_them never_say not_say remind_them
  tell_them the_agent the_assistant the_bot the_caller the_chat the_chatbot the_client the_conversation the_customer
  the_session the_user the_users`);

/** These show that a sentence is addressed to the user. */
export const SPOKEN_WORDS = words("? ？ i i'm me my our please sorry thanks us we you your");

/** A number after one of these is not a count or a delay. */
export const BEFORE_NUMBER = words("call dial press ring type");

/** A sentence that begins with one of these is said with no warning. */
export const MESSAGE_OPENERS = words("i i'm sorry");

/** These could hide a second order, a count or a delay in a `<clause>`. */
export const CONTROL_WORDS =
  words(`after and before but each every few if once or otherwise several then times twice
  unless until when while ${NUMBERS.join(" ")}`);
