import { entryOf, itemsOf, type YamlNode } from "../../compiler/1-parse/yaml.js";
import { Refusal, type Edit, type Path } from "../../toolchain/yaml-edit/index.js";
import type { Box } from "../graph/scene.js";

/** A place in the YAML of a box. It may hold nothing yet. */
export interface Subject {
  readonly box: Box;
  readonly path: Path;
  readonly node: YamlNode | undefined;
}

export function childOf({ box, path, node }: Subject, step: string | number): Subject {
  const child = typeof step === "number" ? itemsOf(node)[step] : entryOf(node, step)?.node;
  return { box, path: [...path, step], node: child };
}

/** Gives the subject's map one more key. */
export function addition({ path, node }: Subject, typed: string, value: unknown): Edit {
  const name = nameIn(typed);
  if (entryOf(node, name)) throw new Refusal(`There is a \`${name}\` here already.`);
  // An empty map is `{}`, and its keys would stay between the braces.
  return node?.kind === "map" && node.entries.length === 0
    ? { kind: "set", path, value: { [name]: value } }
    : { kind: "set", path: [...path, name], value };
}

export function renaming(path: Path, typed: string, ending: string = ""): Edit {
  return { kind: "rename", path, name: nameIn(typed) + ending };
}

function nameIn(typed: string): string {
  if (typed.trim() === "") throw new Refusal("A name cannot be empty.");
  return typed.trim();
}
