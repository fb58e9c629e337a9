import { readFields } from "../../../compiler/1-parse/fields.js";
import type { Span } from "../../../compiler/1-parse/source.js";
import {
  entriesIn,
  entryOf,
  itemsOf,
  type YamlEntry,
  type YamlNode,
} from "../../../compiler/1-parse/yaml.js";
import type { Agent, Chatbot } from "../../../compiler/3-ir/chatbot/index.js";
import { guardrailsOf, stepsOf, testsIn } from "../../../compiler/3-ir/chatbot/walk.js";
import { suggest } from "../../../compiler/diagnostics/suggest.js";
import { asMap } from "../../../runtime/core/index.js";
import { isKnown, readReplies, textIn, type Reading, type ReplyRule } from "../reading.js";
import { valueOf } from "../values.js";
import { CALL } from "../schema.js";
import { UNDERSTANDING } from "./schema.js";
import { POLICY, TRANSLATION, type Understanding } from "./mock-model.js";

/** What the model says in one turn. */
export interface TurnScript {
  readonly agents: ReadonlyMap<string, Understanding & { span: Span }>;
  /** For the steps of the workflows that the chatbot calls. */
  readonly steps: readonly ReplyRule[];
}

type Key = keyof typeof UNDERSTANDING.shape;

const KEYS_OF: Readonly<Record<Agent["kind"] | "guardrail" | "policy" | "translation", readonly Key[]>> = {
  flow: ["bot", "data", "holds", "status", "aside", "fail"],
  llm: ["bot", "data", "holds", "status", "calls", "aside", "fail"],
  kb: ["bot", "from", "aside", "fail"],
  ensemble: ["bot", "holds", "status", "aside", "fail"],
  external: ["fail"],
  guardrail: ["refusal", "calls", "fail"],
  policy: ["bot"],
  translation: ["language", "lines"],
};

export function readTurnScript(reading: Reading<Chatbot>, node: YamlNode | undefined): TurnScript {
  const isAgent = ({ key }: YamlEntry): boolean =>
    reading.program.agents.has(key.text) || key.text === POLICY || key.text === TRANSLATION;
  const entries = entriesIn(node);
  return {
    agents: new Map(entries.filter(isAgent).map((each) => [each.key.text, readUnderstanding(reading, each)])),
    steps:
      node?.kind === "map"
        ? readReplies(reading, { ...node, entries: entries.filter((each) => !isAgent(each)) })
        : [],
  };
}

/** A bare text is the agent's reply, or a guardrail's refusal. */
function readUnderstanding(
  reading: Reading<Chatbot>,
  { key, node }: YamlEntry,
): Understanding & { span: Span } {
  const { report } = reading;
  const { agents } = reading.program;
  const agent = agents.get(key.text);
  const isGuardrail =
    agent?.kind === "llm" && [...agents.values()].flatMap(guardrailsOf).some(({ name }) => name === key.text);
  const role = isGuardrail ? "guardrail" : (agent?.kind ?? (key.text === POLICY ? POLICY : TRANSLATION));
  const isBare = node.kind === "scalar" && node.value !== null;
  const whole: YamlNode = isBare
    ? { ...node, kind: "map", entries: [{ key: { ...node, text: isGuardrail ? "refusal" : "bot" }, node }] }
    : node;
  const fields = readFields(whole, UNDERSTANDING, { name: "what the model says", span: key.span }, report);
  const allowed: readonly string[] = KEYS_OF[role];
  for (const name of Object.keys(fields).filter((each) => !allowed.includes(each))) {
    const { span } = entryOf(whole, name)?.key ?? key;
    report("test-invalid", span, `The model gives no \`${name}\` for \`${key.text}\`.`, {
      help: `It may give: ${allowed.join(", ")}.`,
    });
  }
  const args = agent?.args.map(({ name }) => name) ?? [];
  for (const entry of entriesIn(fields.data)) isKnown(entry.key, args, `\`${key.text}\` has no arg`, report);
  return {
    span: key.span,
    bot: fields.bot?.text,
    data: fields.data && asMap(valueOf(fields.data)),
    holds: itemsOf(fields.holds).map((item) => readCondition(reading, agent, item)),
    status: fields.status?.text,
    calls: itemsOf(fields.calls).map((item) => {
      const call = readFields(item, CALL, { name: "a call", span: item.span }, report);
      const uses = agent?.kind === "llm" ? agent.uses.map(({ name }) => name) : [];
      if (call.name) isKnown(call.name, uses, `\`${key.text}\` uses no function`, report);
      return { name: call.name?.text ?? "", arguments: call.arguments ? valueOf(call.arguments) : {} };
    }),
    from: fields.from && itemsOf(fields.from).map((item) => textIn(item, report)),
    aside: fields.aside?.text,
    refusal: fields.refusal?.text,
    fail: fields.fail?.text,
    language: fields.language?.text,
    lines: fields.lines && asMap(valueOf(fields.lines)),
  };
}

function readCondition({ report }: Reading, agent: Agent | undefined, node: YamlNode): string {
  const text = textIn(node, report);
  const tests = agent ? stepsOf(agent).flatMap(testsIn) : [];
  const examples = tests.flatMap((test) => (test.kind === "intent" ? test.examples : []));
  const prose = tests
    .flatMap((test) => (test.kind === "prose" ? test.text : []))
    .filter((part) => typeof part === "string");
  const isExample = examples.some((each) => each.toLowerCase() === text.toLowerCase());
  const details = suggest(text, [...examples, ...prose]);
  if (!isExample && !prose.some((each) => each.includes(text)))
    report("test-invalid", node.span, `No condition of \`${agent?.name}\` says this.`, details);
  return text;
}
