import { entriesIn, entryOf, type YamlNode } from "../../compiler/1-parse/yaml.js";
import type { Path } from "../edit/index.js";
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
  return { language: "workflow", root, links: [] };
}

function laneOf(label: string, nodes: readonly YamlNode[], path: Path, prefix: string): Lane {
  const items = nodes.map((node, index) => stepOf(node, [...path, index], `${prefix}${index + 1}`));
  return { label, role: "step", path, items };
}

function stepOf(node: YamlNode, path: Path, id: string): Item {
  const main = entriesIn(node).find(({ key }) => Object.hasOwn(STEP_KINDS, key.text)) ?? entriesIn(node)[0];
  const kind = main?.key.text ?? summary(node);
  const body = { path: [...path, kind], node: main?.node ?? emptied(node) };
  const [title, detail] = captionOf(kind, body.node);
  return itemOf(node, path, id, { role: "step", kind, body, title, detail, lanes: lanesOf(kind, body, id) });
}

/** `- break` has no value. */
function emptied({ span }: YamlNode): YamlNode {
  return { kind: "scalar", span, value: null, text: "", style: "PLAIN" };
}

function lanesOf(kind: string, { node, path }: Item["body"], id: string): Lane[] {
  const keyed = (key: string, part: string, label: string = key): Lane =>
    laneOf(label, listAt(node, key), [...path, key], `${id}.${part}.`);
  switch (kind) {
    case "if":
      return [keyed("then", "then"), { ...keyed("else", "else"), isOptional: true }];
    case "switch": {
      const cases = entriesIn(entryOf(node, "cases")?.node).map(({ key, node: steps }, index) =>
        laneOf(key.text, listAt(steps), [...path, "cases", key.text], `${id}.case${index + 1}.`),
      );
      return [...cases, { ...keyed("default", "default"), isOptional: true }];
    }
    case "while":
    case "for_each":
      return [keyed("steps", "*", "each round")];
    case "parallel":
      return node.kind === "list"
        ? [{ ...laneOf("at the same time", node.items, path, `${id}.p`), isAcross: true }]
        : [];
    case "gather": {
      const items = listAt(node, "calls").map((call, index) =>
        callOf(call, [...path, "calls", index], `${id}.g${index + 1}`),
      );
      return [{ label: "at the same time", role: "call", path: [...path, "calls"], items, isAcross: true }];
    }
    default:
      return entryOf(node, "on_error")?.node.kind === "list"
        ? [{ ...keyed("on_error", "catch", "on error"), isOptional: true }]
        : [];
  }
}

function callOf(node: YamlNode, path: Path, id: string): Item {
  const [title, detail] = captionOf("call", node);
  return itemOf(node, path, id, { role: "call", kind: "call", title, detail });
}

function captionOf(kind: string, node: YamlNode): [title: string, detail: string] {
  const value = (key: string): string => summary(node, key);
  const module = value("module").replace(/^.*\/|\.ya?ml$/g, "");
  switch (kind) {
    case "task":
    case "step":
      return [value("name"), value("instruction")];
    case "tool":
      return [value("name"), value("arguments")];
    case "call":
      return [value("name") || module, value("module")];
    case "input":
      return [value("name"), value("prompt")];
    case "set_variable":
      return [value("name"), `= ${value("value") || "prev_output"}`];
    case "if":
    case "while":
      return [value("name"), value("condition")];
    case "switch":
      return [value("name"), value("variable")];
    case "for_each":
      return [value("name"), `${value("variable")} in ${value("in")}`];
    case "parallel":
      return node.kind === "list"
        ? ["", ""]
        : [value("name") || module, `for each of ${value("parameters_list")}`];
    case "gather":
      return [value("name"), ""];
    default:
      return ["", summary(node)];
  }
}
