import { entriesIn, entryOf, type YamlNode } from "../../compiler/1-parse/yaml.js";
import type { Path } from "../../toolchain/yaml-edit/index.js";

/** What can stand in a lane. Only items of its role can be moved there. */
export type Role = "step" | "call" | "chat-step";

/** A file, an agent or a step, as it is written. Unlike the compiler's IR, this has one node for each that the author sees. */
export interface Item {
  /** Stays the same while the text around the item changes. */
  key: string;
  readonly role: Role | "file" | "agent";
  /** The step's keyword, or the agent's type. */
  readonly kind: string;
  /** As in a journal, with `*` for the iteration of a loop. */
  readonly id: string;
  readonly path: Path;
  /** The value that its form shows, and where that is. */
  readonly body: { readonly path: Path; readonly node: YamlNode };
  readonly from: number;
  readonly to: number;
  readonly title: string;
  readonly detail: string;
  readonly lanes: readonly Lane[];
}

/** A list of steps inside an item. */
export interface Lane {
  readonly label: string;
  readonly role: Role | "agent";
  readonly path: Path;
  readonly items: readonly Item[];
  /** Its items run at the same time. */
  readonly isAcross?: boolean;
  /** Its key is left out while it has no steps. */
  readonly isOptional?: boolean;
}

export interface Outline {
  /** What it was read from. */
  readonly text: string;
  readonly language: "workflow" | "chatbot";
  /** The file, with one lane of steps or agents. */
  readonly root: Item;
  /** Which agent hands over to which, by name. */
  readonly links: readonly (readonly [from: string, to: string])[];
}

export function itemsUnder(item: Item): Item[] {
  return [item, ...item.lanes.flatMap(({ items }) => items.flatMap(itemsUnder))];
}

/** The innermost item that holds an offset. */
export function itemAt(item: Item, offset: number): Item {
  const inner = item.lanes
    .flatMap(({ items }) => items)
    .find(({ from, to }) => from <= offset && offset <= to);
  return inner ? itemAt(inner, offset) : item;
}

export function isSamePath(a: Path, b: Path): boolean {
  return a.length === b.length && a.every((part, index) => part === b[index]);
}

type Facts = Pick<Item, "role" | "kind"> & Partial<Item>;

/** The item that is written as `node`. It gets its key once the outline is whole. */
export function itemOf(node: YamlNode, path: Path, id: string, facts: Facts): Item {
  const { file, start, end } = node.span;
  const [from, to] = [start, start + file.text.slice(start, end).trimEnd().length];
  return { key: "", id, path, body: { path, node }, from, to, title: "", detail: "", lanes: [], ...facts };
}

export function listAt(node: YamlNode | undefined, key?: string): readonly YamlNode[] {
  const list = key === undefined ? node : entryOf(node, key)?.node;
  return list?.kind === "list" ? list.items : [];
}

const MAX_SUMMARY_LENGTH = 160;

/** A value on one line, for a card. */
export function summary(node: YamlNode | undefined, key?: string): string {
  const value = key === undefined ? node : entryOf(node, key)?.node;
  if (!value) return "";
  const text =
    value.kind === "scalar"
      ? value.text
      : value.kind === "list"
        ? `[${value.items.map((item) => summary(item)).join(", ")}]`
        : entriesIn(value)
            .map((entry) => `${entry.key.text}: ${summary(entry.node)}`)
            .join(", ");
  return text.slice(0, MAX_SUMMARY_LENGTH).replace(/\s+/g, " ").trim();
}
