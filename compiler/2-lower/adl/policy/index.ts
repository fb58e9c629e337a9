import { seconds } from "../../../1-parse/durations.js";
import { readFields, type Fields } from "../../../1-parse/fields.js";
import { locate } from "../../../1-parse/scalar-text.js";
import type { Span } from "../../../1-parse/source.js";
import { entriesIn, itemsOf, type YamlNode, type YamlScalar } from "../../../1-parse/yaml.js";
import type { Exit, Fallback, Response } from "../../../3-ir/chatbot/index.js";
import { didYouMean, nearest } from "../../../diagnostics/suggest.js";
import { EXIT, FALLBACK, REMINDER, RESPONSE } from "../schema.js";
import type { Scope } from "../scope.js";
import { countIn } from "../steps.js";
import { lowerProse, lowerReply, lowerTemplate } from "../template.js";
import { DEFAULT_EXIT, REPHRASE } from "./defaults.js";
import { exitFromProse, fallbackFromProse } from "./prose.js";

export function lowerFallback(scope: Scope, node: YamlNode): Fallback {
  const { span } = node;
  if (node.kind === "scalar") {
    if (node.text.trim() === "default") return { span, response: REPHRASE };
    const response = agentIn(scope, node);
    return response ? { span, response } : { span, ...fallbackFromProse(scope, node) };
  }
  const fields = readFields(node, FALLBACK, "`fallback`", scope.report);
  const { farewell } = fields;
  const hasLimit = entriesIn(node).some(({ key }) => nearest(key.text, ["limit"]) ?? key.text === "limit");
  if (farewell && !hasLimit)
    scope.report("key-ineffective", farewell.span, "`farewell` is said at the `limit`, and there is none.");
  return {
    span,
    response: responseIn(scope, fields) ?? REPHRASE,
    limit: countIn(fields.limit),
    farewell: lowerResponse(scope, farewell),
  };
}

export function lowerExit(scope: Scope, node: YamlNode): Exit {
  const { span } = node;
  if (node.kind === "scalar") {
    if (node.text.trim() === "default") return { span, ...DEFAULT_EXIT };
    const whenDone = agentIn(scope, node);
    return {
      span,
      onlyWhenIdle: false,
      ...(whenDone ? { whenDone, reminders: [] } : exitFromProse(scope, node)),
    };
  }
  const fields = readFields(node, EXIT, "`exit`", scope.report);
  const closeAfter = seconds(fields.close_after, scope.report);
  const reminders = itemsOf(fields.reminders).flatMap((item) => lowerReminder(scope, item, closeAfter));
  return {
    span,
    when: fields.when && lowerProse(scope, fields.when).trim(),
    whenDone: lowerResponse(scope, fields.when_done),
    reminders: reminders.toSorted((a, b) => a.after - b.after),
    closeAfter,
    farewell: lowerResponse(scope, fields.farewell),
    onlyWhenIdle: fields.only_when_idle?.value === true,
  };
}

function lowerReminder(scope: Scope, node: YamlNode, closeAfter: number = Infinity): Exit["reminders"] {
  const fields = readFields(node, REMINDER, "a reminder", scope.report);
  const after = seconds(fields.after, scope.report);
  const response = responseIn(scope, fields);
  if (fields.after && after !== undefined && after >= closeAfter)
    scope.report(
      "key-ineffective",
      fields.after.span,
      "The conversation is closed before this reminder is due.",
    );
  if (!response && entriesIn(node).length === 1 && fields.after) reportNoResponse(scope, node.span);
  return after !== undefined && response ? [{ after, response }] : [];
}

function lowerResponse(scope: Scope, node: YamlNode | undefined): Response | undefined {
  if (!node) return undefined;
  if (node.kind === "scalar") return responseIn(scope, { say: node });
  if (entriesIn(node).every((entry) => entry.node.value === null)) reportNoResponse(scope, node.span);
  return responseIn(scope, readFields(node, RESPONSE, "a reply", scope.report));
}

function responseIn(scope: Scope, { say, write, agent }: Fields<typeof RESPONSE>): Response | undefined {
  const [, second] = [say, write, agent].filter((node) => node !== undefined);
  if (second)
    scope.report("value-invalid", second.span, "A reply has just one of `say`, `write` and `agent`.");
  if (say) return { kind: "say", text: lowerReply(scope, locate(say)) };
  if (write) return { kind: "write", instruction: lowerTemplate(scope, locate(write)) };
  const named = agent && { name: agent.text, span: agent.span };
  return named && scope.agentNamed(named) && { kind: "agent", ...named };
}

function reportNoResponse({ report }: Scope, span: Span): void {
  report("key-missing", span, "This needs one of the keys `say`, `write` and `agent`.");
}

/** A single word that looks like an agent's name is taken as one, so that a misspelt name is never said to the user. */
function agentIn(scope: Scope, { text, span, style }: YamlScalar): Response | undefined {
  const name = text.trim();
  const { agents } = scope.directory;
  const looksLikeName =
    style === "PLAIN" &&
    /^[\w-]+$/.test(name) &&
    (name.includes("_") || nearest(name, [...agents.keys(), "default"]));
  if (!agents.has(name) && !looksLikeName) return undefined;
  if (!agents.has(name) && nearest(name, ["default"]))
    scope.report("agent-unknown", span, `There is no agent \`${name}\`.`, didYouMean("default"));
  else scope.agentNamed({ name, span });
  return { kind: "agent", name, span };
}
