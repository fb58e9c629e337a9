import { readFields } from "../../1-parse/fields.js";
import { locate } from "../../1-parse/scalar-text.js";
import type { Named } from "../../1-parse/source.js";
import { entriesIn, itemsOf, namesIn, type YamlEntry, type YamlNode } from "../../1-parse/yaml.js";
import type { EnsembleAgent, Member } from "../../3-ir/chatbot/index.js";
import { hasArg } from "../../3-ir/chatbot/references.js";
import { suggest } from "../../diagnostics/suggest.js";
import { GUARDRAILS, MEMBER } from "./schema.js";
import type { Head, Scope } from "./scope.js";

export function lowerMembers(scope: Scope, contains: YamlNode | undefined): Member[] {
  return itemsOf(contains).flatMap((item) => {
    const [first, second] = entriesIn(item);
    const key = item.kind === "scalar" ? item : first?.key;
    if (!key?.text || second) {
      const message = "A member is an agent's name, with nothing or with `args` under it.";
      const help = second && `Indent \`${second.key.text}\` further than the name above it.`;
      scope.report("value-invalid", second?.key.span ?? item.span, message, { help });
    }
    if (!key?.text) return [];
    const named = { name: key.text, span: key.span };
    const head = scope.agentNamed(named);
    const { args } = readFields(first?.node, MEMBER, { name: "a member", span: key.span }, scope.report);
    if (!head) return [];
    return { ...named, bindings: entriesIn(args).flatMap((entry) => lowerBinding(scope, head, entry)) };
  });
}

export function lowerGuardrails(scope: Scope, node: YamlNode | undefined): EnsembleAgent["guardrails"] {
  const { before, after } = readFields(node, GUARDRAILS, "`guardrails`", scope.report);
  const agentsIn = (list: YamlNode | undefined): Named[] =>
    namesIn(list).filter((each) => scope.agentNamed(each));
  return { before: agentsIn(before), after: agentsIn(after) };
}

function lowerBinding(scope: Scope, member: Head, { key, node }: YamlEntry): Member["bindings"] {
  if (node.kind !== "scalar" || node.value === null) {
    scope.report(
      "value-invalid",
      node.span,
      "A binding is an arg of the ensemble, with or without `ref` before it.",
    );
    return [];
  }
  const [prefix = ""] = /^ref\s+/.exec(node.text) ?? [];
  const own = `${scope.agent.name}.`;
  const start = prefix.length + (node.text.startsWith(own, prefix.length) ? own.length : 0);
  const arg = { name: key.text, span: key.span };
  const source = { name: node.text.slice(start), span: locate(node).spanOf(start, node.text.length) };
  const known = [isArgOf(scope, member, arg), isArgOf(scope, scope.agent, source)];
  return known.includes(false) ? [] : [{ arg, source, isAlias: prefix !== "" }];
}

function isArgOf({ report }: Scope, agent: Head, { name, span }: Named): boolean {
  if (hasArg(agent, name)) return true;
  const names = agent.args.map((arg) => arg.name);
  if (!agent.isOpen)
    report("arg-unknown", span, `\`${agent.name}\` has no arg \`${name}\`.`, {
      help: `Add it to the \`args\` of \`${agent.name}\`.`,
      ...suggest(name, names),
    });
  return false;
}
