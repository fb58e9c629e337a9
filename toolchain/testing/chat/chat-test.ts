import { seconds } from "../../../compiler/1-parse/durations.js";
import { readFields, type Fields } from "../../../compiler/1-parse/fields.js";
import type { Span } from "../../../compiler/1-parse/source.js";
import type { Sources } from "../../../compiler/1-parse/sources.js";
import { entriesIn, entryOf, itemsOf, type YamlNode } from "../../../compiler/1-parse/yaml.js";
import type { Chatbot } from "../../../compiler/3-ir/chatbot/index.js";
import { toolsCalledBy } from "../../../compiler/6-emit/chatbot/tools.js";
import type { Report } from "../../../compiler/diagnostics/diagnostic.js";
import { METHODS, type Method } from "../../../runtime/core/index.js";
import type { SentEvent } from "../../../runtime/hosts/waits/inbox.js";
import type { Check } from "../checks.js";
import { isKnown, readToolRules, type Reading, type ToolRule } from "../reading.js";
import { EVERY_STEP } from "../selector.js";
import { readingOf, readSetup, withDefaults, type Setup, type Test } from "../setup.js";
import { defaultsOf, type Suite } from "../suite.js";
import { operatorAnswerOf, readCustomer, type Customer } from "./customer.js";
import { readChatExpectations, type ChatObservation } from "./expectations.js";
import { CHAT_SETUP, CHAT_TEST, SIMULATION, TURN, TURN_EVENT } from "./schema.js";
import { readTurnScript, type TurnScript } from "./script.js";
import { POLICY, TRANSLATION } from "./mock-model.js";

interface ChatSetup extends Setup {
  readonly otherMethods?: readonly Method[];
  readonly user?: string;
}

/** What a conversation is given, and what must hold at its end. */
export interface ChatCase extends Test, ChatSetup {
  readonly expectation: Check<ChatObservation>;
}

export interface ChatTest extends ChatCase {
  readonly turns: readonly TestTurn[];
}

export interface Simulation extends ChatCase {
  readonly customer: Customer;
}

export interface TestTurn {
  readonly span: Span;
  /** The user's message, the seconds of silence, or what someone else does. */
  readonly event: string | number | { readonly personSays: string | undefined } | SentEvent;
  readonly isNewConversation: boolean;
  readonly script: TurnScript;
  readonly tools: readonly ToolRule[];
  readonly operator: readonly ("yes" | "no")[];
  readonly expectation: Check<ChatObservation>;
}

export function readChatTests(
  suite: Suite,
  chatbot: Chatbot,
  sources: Sources,
  report: Report,
): (ChatTest | Simulation)[] {
  const searches = [...chatbot.agents.values()].flatMap(({ kind, name }) => (kind === "kb" ? name : []));
  const names = {
    agents: [...chatbot.agents.keys(), POLICY, TRANSLATION],
    tools: [...toolsCalledBy(chatbot), ...searches],
  };
  const reading = readingOf(chatbot, sources, report, names);
  const defaults = readChatSetup(reading, defaultsOf(suite, CHAT_SETUP, report));
  return suite.tests.map(({ name, span, node }) => {
    const simulate = entryOf(node, "simulate");
    const fields: Fields<typeof CHAT_TEST> & Fields<typeof SIMULATION> = simulate
      ? readFields(node, SIMULATION, { name: "a simulation", span }, report)
      : readFields(node, CHAT_TEST, { name: "a test", span }, report);
    if (simulate && fields.expect && entriesIn(fields.expect).length === 0)
      report("test-invalid", fields.expect.span, "A simulation that expects nothing cannot fail.");
    const own = readChatSetup(reading, fields);
    const turns = spliced(fields.turns).map((turn) => readTurn(reading, turn));
    return {
      name,
      span,
      ...(fields.simulate
        ? { customer: readCustomer(fields.simulate, simulate?.key.span ?? span, report) }
        : { turns }),
      ...withDefaults(own, defaults),
      otherMethods: own.otherMethods ?? defaults.otherMethods,
      user: own.user ?? defaults.user,
      ownRules: [
        ...own.tools,
        ...(own.injection ? [own.injection] : []),
        ...turns.flatMap(({ tools, script }) => [...tools, ...script.steps, ...script.agents.values()]),
      ],
      expectation: readChatExpectations(reading, { expect: fields.expect, span, isTurn: false }),
    };
  });
}

/** A list among the turns, such as an alias of a shared opening, stands for its items. */
function spliced(node: YamlNode | undefined): YamlNode[] {
  return itemsOf(node).flatMap((item) => (item.kind === "list" ? spliced(item) : item));
}

function readTurn(reading: Reading<Chatbot>, node: YamlNode): TestTurn {
  const { report } = reading;
  const fields = readFields(node, TURN, { name: "a turn", span: node.span }, report);
  const { user, wait, person, hand_back: handBack, event, bot, expect } = fields;
  const given = [user, wait, person, handBack, event].filter((each) => each !== undefined);
  const { span } = given[0] ?? node;
  if (node.kind === "map" ? given.length !== 1 : node.value === null)
    report(
      "test-invalid",
      span,
      "A turn needs exactly one of `user`, `wait`, `person`, `hand_back`, `event`.",
    );
  const { name, payload } = event ? readFields(event, TURN_EVENT, { name: "an event", span }, report) : {};
  const ofOthers = name ? { name: name.text, payload: payload?.value ?? null } : { personSays: person?.text };
  return {
    span,
    event: user?.text ?? (wait ? (seconds(wait, report) ?? 0) : ofOthers),
    isNewConversation: fields.new_conversation?.value === true,
    script: readTurnScript(reading, fields.model),
    tools: readToolRules(withoutSteps(reading), fields.tools),
    operator: itemsOf(fields.operator).map(operatorAnswerOf),
    expectation: readChatExpectations(reading, { expect, bot, span, isTurn: true }),
  };
}

function readChatSetup(reading: Reading<Chatbot>, fields: Fields<typeof CHAT_SETUP>): ChatSetup {
  const { report } = reading;
  const named = itemsOf(fields.also_under).flatMap((item) =>
    item.kind === "scalar" && isKnown(item, [...METHODS, "all"], "There is no method", report)
      ? item.text
      : [],
  );
  return {
    ...readSetup(withoutSteps(reading), fields),
    user: fields.verified_user?.text,
    otherMethods:
      fields.also_under && METHODS.filter((each) => named.includes(each) || named.includes("all")),
  };
}

function withoutSteps(reading: Reading): Reading {
  const selector: Reading["selector"] = ({ span }) => {
    reading.report("test-invalid", span, "A chatbot's rule cannot pick a step.", {
      help: "Put it in its turn, or use `with`.",
    });
    return EVERY_STEP(span);
  };
  return { ...reading, selector };
}
