import { SourceFile } from "../../compiler/1-parse/source.js";
import { entriesIn, entryOf, parseYaml, type YamlNode } from "../../compiler/1-parse/yaml.js";
import { isAgent, outlineChatbot } from "./chatbot.js";
import { itemsUnder, type Outline } from "./outline.js";
import { outlineWorkflow } from "./workflow.js";

let lastKey = 0;

/** Undefined unless the text is a well-formed map. What `was` a chatbot stays one when its last agent goes. */
export function outlineOf(text: string, was?: Outline["language"]): Outline | undefined {
  const file = new SourceFile("", text);
  const root: YamlNode | undefined =
    was === "chatbot" && !/^\s*[^\s#]/m.test(text)
      ? { kind: "map", span: file.span(0, text.length), value: null, entries: [] }
      : parseYaml(file, () => {});
  if (root?.kind !== "map") return undefined;
  const isChatbot =
    !entryOf(root, "goal") &&
    (entriesIn(root).some(isAgent) || (was === "chatbot" && !entryOf(root, "workflow")));
  const outline = isChatbot ? outlineChatbot(root) : outlineWorkflow(root);
  for (const item of itemsUnder(outline.root)) item.key = String((lastKey += 1));
  return outline;
}

/** Each remaining item keeps its old key, so that it stays selected or folded. `moved` maps an old offset to a new one. */
export function inheritKeys(outline: Outline, old: Outline, moved: (offset: number) => number | null): void {
  const keys = new Map<number | null, string[]>();
  for (const { from, key } of itemsUnder(old.root).slice(1))
    keys.set(moved(from), [...(keys.get(moved(from)) ?? []), key]);
  for (const item of itemsUnder(outline.root).slice(1)) item.key = keys.get(item.from)?.shift() ?? item.key;
  outline.root.key = old.root.key;
}
