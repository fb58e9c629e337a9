import { readFields, type Fields } from "../../../compiler/1-parse/fields.js";
import type { Span } from "../../../compiler/1-parse/source.js";
import { entriesIn, type YamlNode, type YamlScalar } from "../../../compiler/1-parse/yaml.js";
import type { Chatbot } from "../../../compiler/3-ir/chatbot/index.js";
import type { Report } from "../../../compiler/diagnostics/diagnostic.js";
import type { Value } from "../../../runtime/core/index.js";
import { expecting, readCallChecks, type Calls, type Check } from "../checks.js";
import { readPartMatcher } from "../matcher.js";
import { isKnown, type Reading } from "../reading.js";
import { CHAT_EXPECT, TURN_EXPECT } from "./schema.js";

/** What one turn did, or all of them. */
export interface ChatObservation extends Calls {
  readonly replies: readonly string[];
  readonly error?: string;
  readonly agent: string | null;
  readonly isClosed: boolean;
  readonly isHandedOver: boolean;
  /** Requests depend on the orchestration method, so they are checked only under the program's own. */
  readonly isOwnMethod: boolean;
  arg(reference: string): Value;
}

export function readChatExpectations(
  reading: Reading<Chatbot>,
  { expect, bot, span, isTurn }: { expect?: YamlNode; bot?: YamlNode; span: Span; isTurn: boolean },
): Check<ChatObservation> {
  const { program: chatbot, report } = reading;
  const schema = isTurn ? TURN_EXPECT : CHAT_EXPECT;
  const fields: Fields<typeof TURN_EXPECT> = expect
    ? readFields(expect, schema, { name: "`expect`", span }, report)
    : {};
  const { failure, agent, closed, handed_over, tool_calls, refused, approvals, ...ofModel } = fields;
  if (agent?.kind === "scalar" && agent.value !== null)
    isKnown(agent, [...chatbot.agents.keys()], "The program has no agent", report);

  const checks: Check<ChatObservation>[] = [
    expecting(reading, "The failure", failure, (seen) => seen.error, readPartMatcher),
    expecting(reading, "What the bot says", bot, ({ replies }) =>
      bot?.kind === "list" ? replies : replies.join("\n") || null,
    ),
    ...entriesIn(fields.args).map(({ key, node }) => {
      checkReference(key, chatbot, report);
      return expecting<ChatObservation>(reading, `\`${key.text}\``, node, (seen) => seen.arg(key.text));
    }),
    expecting(reading, "The agent that holds the conversation", agent, (seen) => seen.agent),
    expecting(reading, "`closed`", closed, (seen) => seen.isClosed),
    expecting(reading, "`handed_over`", handed_over, (seen) => seen.isHandedOver),
    ...readCallChecks(reading, { tool_calls, refused, approvals }),
  ];
  const modelChecks = readCallChecks(reading, ofModel);
  const check: Check<ChatObservation> = (seen) =>
    [...checks, ...(seen.isOwnMethod ? modelChecks : [])].flatMap((each) => each(seen));
  return failure ? check : unlessFailed(span, check);
}

export function unlessFailed(span: Span, check: Check<ChatObservation>): Check<ChatObservation> {
  return (seen) =>
    seen.error === undefined ? check(seen) : [{ span, message: `The turn failed: ${seen.error}` }];
}

/** A function may set any name, and one that starts with `_` needs no declaration. */
function checkReference(node: YamlScalar, { agents, functions }: Chatbot, report: Report): void {
  const [, owner = "", name = ""] = /^(.*)\.(.*)$/.exec(node.text) ?? [];
  if (agents.has(owner) ? name.startsWith("_") : functions.has(owner)) return;
  const declared = [...agents.values()].flatMap((agent) =>
    agent.args.map((arg) => `${agent.name}.${arg.name}`),
  );
  isKnown(node, declared, "The program has no arg", report);
}
