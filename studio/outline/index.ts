import { SourceFile } from "../../compiler/1-parse/source.js";
import { entriesIn, entryOf, parseYaml } from "../../compiler/1-parse/yaml.js";
import { isAgent, outlineChatbot } from "./chatbot.js";
import { itemsUnder, type Outline } from "./outline.js";
import { outlineWorkflow } from "./workflow.js";

let lastKey = 0;

/** Undefined unless the text is a well-formed map. */
export function outlineOf(text: string): Outline | undefined {
  const root = parseYaml(new SourceFile("", text), () => {});
  if (root?.kind !== "map") return undefined;
  const outline =
    !entryOf(root, "goal") && entriesIn(root).some(isAgent) ? outlineChatbot(root) : outlineWorkflow(root);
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
