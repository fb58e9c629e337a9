import { entriesIn, entryOf, type YamlEntry, type YamlNode } from "../../compiler/1-parse/yaml.js";
import type { Path } from "../../toolchain/yaml-edit/index.js";
import { CHAT_STEP_KINDS } from "./kinds.js";
import { itemOf, itemsUnder, listAt, summary, type Item, type Lane, type Outline } from "./outline.js";

/** The lists of a flow agent that are not subflows. */
const OTHER_LISTS = ["args", "remember", "steps", "fallback", "exit"];

export function isAgent({ node }: YamlEntry): boolean {
  return /agent$/i.test(summary(node, "type"));
}

export function outlineChatbot(node: YamlNode): Outline {
  const agents = entriesIn(node)
    .filter((entry) => entryOf(entry.node, "type"))
    .map(agentOf);
  const root = itemOf(node, [], "", {
    role: "file",
    kind: "chatbot",
    lanes: [{ label: "", role: "agent", path: [], items: agents }],
  });
  const names = new Set(agents.map(({ id }) => id));
  const links = agents.flatMap((agent) =>
    [...new Set(namesUsedBy(agent))]
      .filter((name) => names.has(name) && name !== agent.id)
      .map((name) => [agent.id, name] as const),
  );
  return { text: node.span.file.text, language: "chatbot", root, links };
}

function agentOf({ key, node }: YamlEntry): Item {
  const [name, kind] = [key.text, summary(node, "type")];
  const isFlow = kind === "flow agent";
  const subflows = entriesIn(node)
    .filter((entry) => isFlow && entry.node.kind === "list" && !OTHER_LISTS.includes(entry.key.text))
    .map((entry) => entry.key.text);
  const lists = [...(isFlow || entryOf(node, "steps") ? ["steps"] : []), ...subflows];
  return itemOf(node, [name], name, {
    role: "agent",
    kind,
    from: key.span.start,
    title: name,
    detail: summary(node, "description") || summary(node, "prompt"),
    lanes: lists.map((list) => ({ ...laneOf(node, [name], list, name), isOptional: !isFlow })),
  });
}

function laneOf(owner: YamlNode, ownerPath: Path, key: string, ownerId: string): Lane {
  const path = [...ownerPath, key];
  const items = listAt(owner, key).map((node, index) =>
    stepOf(node, [...path, index], `${ownerId}.${key}.${index + 1}`),
  );
  return { label: key, role: "chat-step", path, items };
}

/** The keys of a chatbot's step stand beside its keyword. */
function stepOf(node: YamlNode, path: Path, id: string): Item {
  const main =
    entriesIn(node).find(({ key }) => Object.hasOwn(CHAT_STEP_KINDS, key.text)) ?? entriesIn(node)[0];
  const kind = main?.key.text ?? summary(node);
  const tries = summary(node, "tries");
  const lanes =
    kind === "if" || kind === "else if"
      ? [laneOf(node, path, "then", id), { ...laneOf(node, path, "else", id), isOptional: true }]
      : [];
  return itemOf(node, path, id, {
    role: "chat-step",
    kind,
    title: tries && `up to ${tries} times`,
    detail: kind === "user" ? "Waits for a message" : summary(main?.node),
    lanes,
  });
}

function namesUsedBy(agent: Item): string[] {
  const { node } = agent.body;
  const guardrails = entriesIn(entryOf(node, "guardrails")?.node).flatMap((entry) => listAt(entry.node));
  return [
    ...[...listAt(node, "contains"), ...guardrails].map(
      (member) => entriesIn(member)[0]?.key.text ?? summary(member),
    ),
    ...itemsUnder(agent).flatMap(({ kind, detail }) => (kind === "call" ? [detail] : [])),
    summary(node, "fallback"),
    summary(node, "exit"),
  ];
}
