import { describe } from "../../../runtime/core/index.js";
import { readFields, type Fields } from "../../1-parse/fields.js";
import type { Named } from "../../1-parse/source.js";
import { entryOf, itemsOf, namesIn, scalarAt, type YamlEntry, type YamlNode } from "../../1-parse/yaml.js";
import type { Agent, Steps } from "../../3-ir/chatbot/index.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { didYouMean, nearest, suggest } from "../../diagnostics/suggest.js";
import { lowerArgs, lowerRemembered } from "./args.js";
import { lowerGuardrails, lowerMembers } from "./ensemble.js";
import { lowerKnowledge } from "./knowledge.js";
import { lowerExit, lowerFallback } from "./policy/index.js";
import { AGENTS } from "./schema.js";
import { Scope, type Directory, type Head } from "./scope.js";
import { isSubflow, lowerSections, sectionsIn } from "./subflows.js";
import { lowerProse, lowerTemplate } from "./template.js";

type Kind = Agent["kind"];

/** Each kind, with the keys that identify it if `type` is missing. */
const KINDS: readonly (readonly [Kind, string[]])[] = [
  ["ensemble", ["contains"]],
  ["llm", ["prompt"]],
  ["kb", ["faq", "sources", "web", "file"]],
  ["external", ["function"]],
  ["flow", ["steps"]],
];

/** All the keys that some kind of agent has. */
type AgentFields = Fields<typeof AGENTS.flow> &
  Fields<typeof AGENTS.llm> &
  Fields<typeof AGENTS.kb> &
  Fields<typeof AGENTS.ensemble> &
  Fields<typeof AGENTS.external>;

interface OpenAgent {
  readonly head: Head;
  /** Reads the rest, once the heads of all agents are known. */
  lower(directory: Directory): Agent | undefined;
}

export function openAgent(entry: YamlEntry, report: Report): OpenAgent {
  const { key, node } = entry;
  const named = { name: key.text, span: key.span };
  const kind = kindOf(entry, report);
  if (!kind || node.kind !== "map")
    return { head: { ...named, kind: "llm", args: [], isOpen: true }, lower: () => undefined };

  const subflows = node.entries.filter((each) => kind === "flow" && isSubflow(each, node));
  const own = { ...node, entries: node.entries.filter((each) => !subflows.includes(each)) };
  const owner = { name: `${/^[le]/.test(kind) ? "an" : "a"} ${kind} agent`, span: key.span };
  const fields: AgentFields = readFields(own, AGENTS[kind], owner, report);
  const isOpen = !fields.args && (entryOf(node, "args")?.node.value ?? null) !== null;
  const head = { ...named, kind, args: distinct(lowerArgs(fields.args, report), report), isOpen };
  return { head, lower: (directory) => lowerAgent(new Scope(directory, head), fields, subflows) };
}

function lowerAgent(scope: Scope, fields: AgentFields, subflows: readonly YamlEntry[]): Agent {
  const { name, span, args, kind } = scope.agent;
  const base = {
    name,
    span,
    args,
    remembered: lowerRemembered(scope, fields.remember),
    description: fields.description && lowerProse(scope, fields.description).trim(),
    fallback: fields.fallback && lowerFallback(scope, fields.fallback),
    exit: fields.exit && lowerExit(scope, fields.exit),
  };
  const script = (): Steps => lowerSections(scope, [{ items: itemsOf(fields.steps) }]).steps;
  switch (kind) {
    case "flow": {
      const [first = { items: [] }, ...rest] = sectionsIn(itemsOf(fields.steps), scope.report);
      const keyed = subflows.map(({ key, node }) => ({ name: key, items: itemsOf(node) }));
      return { ...base, kind, ...lowerSections(scope, [first, ...rest, ...keyed]) };
    }
    case "llm": {
      const promptSource = fields.prompt && scope.directory.promptFiles.textOf(fields.prompt, scope.report);
      return {
        ...base,
        kind,
        prompt: promptSource ? lowerTemplate(scope, promptSource) : [],
        promptSource,
        uses: distinct(functionsIn(scope, fields.uses), scope.report).map((used) => ({
          ...used,
          name: scope.directory.library.offeredName(used.name),
        })),
        steps: script(),
      };
    }
    case "kb":
      return { ...base, kind, ...lowerKnowledge(scope, fields) };
    case "ensemble":
      return {
        ...base,
        kind,
        members: distinct(lowerMembers(scope, fields.contains), scope.report),
        strategy: fields.strategy && lowerProse(scope, fields.strategy).trim(),
        steps: script(),
        guardrails: lowerGuardrails(scope, fields.guardrails),
      };
    case "external":
      return { ...base, kind, function: functionsIn(scope, fields.function)[0] ?? { name: "", span } };
  }
}

/** A wrong `type` is read as the one that was meant. */
function kindOf({ key, node }: YamlEntry, report: Report): Kind | undefined {
  if (node.kind !== "map") {
    const found = node.value === null ? "it is empty" : `this is ${describe(node.value)}`;
    return void report(
      "value-invalid",
      key.span,
      `The agent \`${key.text}\` must be a map of keys, but ${found}.`,
      {
        help: "Each top-level key is an agent, apart from `tools` and `mcp_servers`.",
      },
    );
  }
  const types = KINDS.map(([kind]) => `${kind} agent`);
  const type = scalarAt(node, "type");
  const [inferred] = KINDS.find(([, keys]) => keys.some((name) => entryOf(node, name))) ?? [];
  if (!type || type.value === null) {
    if (!inferred) report("key-missing", key.span, "An agent needs the key `type`.", suggest("", types));
    return inferred;
  }
  const stem = type.text.toLowerCase().replace(/[ _-]*agent$/, "");
  const meant = types.includes(`${stem} agent`) ? `${stem} agent` : nearest(type.text, types);
  const kind = KINDS.find(([each]) => `${each} agent` === meant)?.[0] ?? inferred;
  if (!types.includes(type.text)) {
    const details = kind ? didYouMean(`${kind} agent`) : suggest("", types);
    report("value-invalid", type.span, `There is no type of agent \`${type.text}\`.`, details);
  }
  return kind;
}

function functionsIn({ directory: { agents, library }, report }: Scope, node: YamlNode | undefined): Named[] {
  return namesIn(node).filter(({ name, span }) => {
    if (library.find(name)) return true;
    if (agents.has(name)) {
      report("tool-unknown", span, `\`${name}\` is an agent, not a function.`, {
        help: "Run it with a `call` step, or make both agents members of an ensemble.",
      });
    } else if (library.isComplete)
      report("tool-unknown", span, `There is no function \`${name}\`.`, library.helpFor(name));
    return false;
  });
}

function distinct<Item extends Named>(items: readonly Item[], report: Report): Item[] {
  const seen = new Map<string, Item>();
  for (const item of items) {
    if (seen.has(item.name))
      report("key-ineffective", item.span, `\`${item.name}\` is in this list already.`);
    else seen.set(item.name, item);
  }
  return [...seen.values()];
}
