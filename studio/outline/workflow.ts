import { entriesIn, entryOf, type YamlNode } from "../../compiler/1-parse/yaml.js";
import type { KeywordName } from "../../compiler/2-lower/agentspex/steps/names.js";
import type { Path } from "../../toolchain/yaml-edit/index.js";
import { STEP_KINDS } from "./kinds.js";
import { itemOf, listAt, summary, type Item, type Lane, type Outline } from "./outline.js";

export function outlineWorkflow(node: YamlNode): Outline {
  const root = itemOf(node, [], "", {
    role: "file",
    kind: "workflow",
    title: summary(node, "name"),
    detail: summary(node, "goal"),
    lanes: [laneOf("", listAt(node, "workflow"), ["workflow"], "")],
  });
  return { text: node.span.file.text, language: "workflow", root, links: [] };
}

function laneOf(label: string, nodes: readonly YamlNode[], path: Path, prefix: string): Lane {
  const items = nodes.map((node, index) => stepOf(node, [...path, index], `${prefix}${index + 1}`));
  return { label, role: "step", path, items };
}

function stepOf(node: YamlNode, path: Path, id: string): Item {
  const main = entriesIn(node).find(({ key }) => isKeyword(key.text)) ?? entriesIn(node)[0];
  const kind = main?.key.text ?? summary(node);
  const body = { path: [...path, kind], node: main?.node ?? nullAt(node) };
  const contents = isKeyword(kind) ? contentsOf(kind, body, id) : { detail: summary(body.node) };
  const lanes = ["on_error", "on_timeout"]
    .filter((key) => entryOf(body.node, key)?.node.kind === "list")
    .map((key) => ({
      ...laneOf(key.replace("_", " "), listAt(body.node, key), [...body.path, key], `${id}.catch.`),
      isOptional: true,
    }));
  return itemOf(node, path, id, { role: "step", kind, body, title: "", lanes, ...contents });
}

function isKeyword(name: string): name is KeywordName {
  return Object.hasOwn(STEP_KINDS, name);
}

/** `- break` has no value. */
function nullAt({ span }: YamlNode): YamlNode {
  return { kind: "scalar", span, value: null, text: "", style: "PLAIN" };
}

/** A step's caption, and its blocks if it has any. */
function contentsOf(
  kind: KeywordName,
  { node, path }: Item["body"],
  id: string,
): Pick<Item, "title" | "detail"> & { lanes?: Lane[] } {
  const value = (key: string): string => summary(node, key);
  const keyed = (key: string, part: string, label: string = key): Lane =>
    laneOf(label, listAt(node, key), [...path, key], `${id}.${part}.`);
  const title = value("name");
  const module = value("module").replace(/^.*\/|\.ya?ml$/g, "");
  switch (kind) {
    case "task":
    case "step":
      return { title, detail: value("instruction") };
    case "tool":
      return { title, detail: value("arguments") };
    case "call":
      return { title: title || module, detail: value("module") };
    case "input":
      return { title, detail: value("prompt") };
    case "wait":
      if (node.kind !== "map") return { title, detail: summary(node) };
      return { title, detail: value("event") ? `for ${value("event")}` : `until ${value("until")}` };
    case "let": {
      const names = entriesIn(node).map(({ key }) => key.text);
      // A variable may be called `on_error`.
      return { title: names.join(", "), detail: `= ${names.map(value).join("; ")}`, lanes: [] };
    }
    case "set_variable":
      return { title, detail: `= ${value("value") || "prev_output"}` };
    case "if":
      return {
        title,
        detail: value("condition"),
        lanes: [keyed("then", "then"), { ...keyed("else", "else"), isOptional: true }],
      };
    case "switch": {
      const cases = entriesIn(entryOf(node, "cases")?.node).map(({ key, node: steps }, index) =>
        laneOf(key.text, listAt(steps), [...path, "cases", key.text], `${id}.case${index + 1}.`),
      );
      return {
        title,
        detail: value("variable"),
        lanes: [...cases, { ...keyed("default", "default"), isOptional: true }],
      };
    }
    case "while":
    case "for_each": {
      const detail = kind === "while" ? value("condition") : `${value("variable")} in ${value("in")}`;
      return { title, detail, lanes: [keyed("steps", "*", "each iteration")] };
    }
    case "parallel":
      return node.kind === "list"
        ? {
            title,
            detail: "",
            lanes: [{ ...laneOf("at the same time", node.items, path, `${id}.p`), isAcross: true }],
          }
        : { title: title || module, detail: `for each of ${value("parameters_list")}` };
    case "gather": {
      const items = listAt(node, "calls").map((call, index) => {
        const body = { node: call, path: [...path, "calls", index] };
        const callId = `${id}.g${index + 1}`;
        return itemOf(call, body.path, callId, {
          role: "call",
          kind: "call",
          ...contentsOf("call", body, callId),
        });
      });
      return {
        title,
        detail: "",
        lanes: [{ label: "at the same time", role: "call", path: [...path, "calls"], items, isAcross: true }],
      };
    }
    case "increment":
    case "return":
    case "fail":
    case "break":
    case "continue":
      return { title: "", detail: summary(node) };
  }
}
