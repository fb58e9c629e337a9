/** Which of a program's tools and inputs are untrusted or private, act or send, and why. */

import {
  DEFAULT_START,
  FILE_READER,
  isCoveredBy,
  isList,
  isMap,
  labelsOf,
  mayBeMounted,
  NO_LABELS,
  type DeclaredLabels,
  type FilePlace,
  type LabelledTool,
  type Start,
  type ToolLabels,
  type ToolSpec,
  type Value,
} from "../../runtime/core/index.js";
import type { ServerTool } from "../../runtime/tools/custom/definitions.js";
import type { ToolName } from "../../runtime/tools/types.js";
import type { Named, Span } from "../1-parse/source.js";
import { guessAddresses } from "./addresses.js";
import type { CustomTools } from "./custom-tools.js";
import { BUILT_IN_TOOLS } from "./tools.js";
import type { Program } from "./workflow.js";

/** Fails to compile, and names the tool, if a built-in tool has no labels in the runtime's table. */
export type EveryToolIsLabelled<Name extends LabelledTool = ToolName> = Name;

export type TextLabel = "untrusted" | "private";
export type Label = TextLabel | "acts" | "sends";

/** The keys of a file that list inputs and tools. */
export const LABEL_KEY_NAMES = ["untrusted", "trusted", "private", "public"] as const;
export type LabelKey = (typeof LABEL_KEY_NAMES)[number];

/** What each key says of them. */
export const LABEL_KEYS: Readonly<Record<LabelKey, { label: TextLabel; holds: boolean }>> = {
  untrusted: { label: "untrusted", holds: true },
  trusted: { label: "untrusted", holds: false },
  private: { label: "private", holds: true },
  public: { label: "private", holds: false },
};

/** One name under such a key. */
export interface LabelDeclaration extends Named {
  readonly key: LabelKey;
  readonly of: "input" | "event" | "tool";
  /** The reason, if another key implies this one. */
  readonly why?: string;
}

/** Why a label holds, or why it was taken away. */
export interface Reason {
  /** A clause, as in "it is listed under `untrusted`". */
  readonly why: string;
  /** Absent for a built-in tool's default. */
  readonly span?: Span;
}

export type Reasons = { readonly [Name in Label]?: Reason };
export type ExplainedTool = ToolLabels & { readonly reasons: Reasons };
export type ExplainedInput = Pick<ToolLabels, TextLabel> & { readonly reasons: Reasons };

/** What a function's doc comment says, beside `@readonly`. */
export interface LabelTags {
  readonly untrusted?: boolean;
  readonly public?: boolean;
  /** The parameters after `@sends`. They are guessed if there is no such tag. */
  readonly sends?: readonly string[];
}

/** A function or a server's tool. */
export interface OwnTool {
  readonly spec: ToolSpec;
  readonly span: Span;
  readonly origin: "function" | "server";
  readonly tags: LabelTags;
}

/** The labels of one program's tools. A run has one toolbox, so what any file declares holds in all. */
export class ProgramLabels {
  private readonly own: ReadonlyMap<string, ExplainedTool>;
  private readonly declarations: readonly LabelDeclaration[];

  constructor(own: readonly OwnTool[], written: readonly LabelDeclaration[]) {
    this.own = new Map(own.map((tool) => [tool.spec.name, explainOwn(tool)]));
    this.declarations = [...written, ...impliedBy(written, this.own)];
  }

  /** `name` is the tool's real name, which is what the IR holds. */
  ofTool(name: string, start: Start): ExplainedTool {
    return withDeclared(this.own.get(name) ?? explainBuiltIn(name, start), this.declarations, "tool", name);
  }

  /** What a run needs beside its own table: `labelsOf(name, start, declared)` then agrees with `ofTool`. */
  get declared(): DeclaredLabels {
    const changed = this.declarations.filter(({ of }) => of === "tool");
    return Object.fromEntries(
      [...new Set([...this.own.keys(), ...changed.map(({ name }) => name)])].map((name) => {
        const { reasons: _reasons, ...labels } = this.ofTool(name, DEFAULT_START);
        // A tool of the program's own may replace a built-in one, whose labels must then all be overwritten.
        const isSet = ([, value]: [string, boolean | readonly unknown[]]): boolean =>
          BUILT_IN_TOOLS.includes(name) || (typeof value === "boolean" ? value : value.length > 0);
        if (this.own.has(name)) return [name, Object.fromEntries(Object.entries(labels).filter(isSet))];
        const keys = changed.filter((each) => each.name === name).map(({ key }) => LABEL_KEYS[key].label);
        return [name, Object.fromEntries(keys.map((label) => [label, labels[label]]))];
      }),
    );
  }
}

/** What `fs_read` returns, any tool that reads a file can return too. A tool that is listed itself keeps what is said of it. */
function impliedBy(
  written: readonly LabelDeclaration[],
  own: ReadonlyMap<string, ToolLabels>,
): LabelDeclaration[] {
  const tools = written.filter(({ of }) => of === "tool");
  return tools.flatMap((listed) => {
    const { label, holds } = LABEL_KEYS[listed.key];
    if (!holds || own.has(listed.name)) return [];
    const why = `it can do the same as \`${listed.name}\`, which is listed under \`${listed.key}\``;
    const isDecided = (name: string): boolean =>
      (own.get(name) ?? labelsOf(name, DEFAULT_START))[label] ||
      tools.some((each) => each.name === name && LABEL_KEYS[each.key].label === label);
    const canDoSame = (name: string): boolean =>
      (!own.has(name) && isCoveredBy([listed.name], name)) ||
      (isCoveredBy([listed.name], FILE_READER) &&
        (own.get(name) ?? labelsOf(name, DEFAULT_START)).reads.some(mayBeMounted));
    return [...new Set([...BUILT_IN_TOOLS, ...own.keys()])]
      .filter((name) => canDoSame(name) && !isDecided(name))
      .map((name) => ({ ...listed, name, why }));
  });
}

export function labelsIn(
  { customTools, workflows }: Program,
  supposed: readonly LabelDeclaration[] = [],
): ProgramLabels {
  return new ProgramLabels(ownToolsIn(customTools), [
    ...workflows.flatMap(({ labels }) => labels),
    ...supposed,
  ]);
}

/** The labels that a workflow gives one of its parameters. In a module they add to those of the argument. */
export function inputLabels(
  { labels }: { labels: readonly LabelDeclaration[] },
  name: string,
): ExplainedInput {
  return withDeclared({ untrusted: false, private: false, reasons: {} }, labels, "input", name);
}

/** The labels of the events whose name fits a pattern. A run has one inbox, so what any file declares holds in all. */
export function eventLabels({ workflows }: Program, pattern: string): ExplainedInput {
  const declared = workflows
    .flatMap(({ labels }) => labels)
    .filter(({ of, name }) => of === "event" && mayBeSameEvent(name, pattern))
    .map((each) => ({ ...each, name: pattern }));
  return withDeclared(
    { untrusted: false, private: false, reasons: {} },
    declared.filter(({ key }) => LABEL_KEYS[key].holds),
    "event",
    pattern,
  );
}

function mayBeSameEvent(left: string, right: string): boolean {
  if (!left.includes("*") && !right.includes("*")) return left === right;
  const [a = "", b = ""] = [left, right].map((pattern) => pattern.split("*")[0]);
  return a.startsWith(b) || b.startsWith(a);
}

export function ownToolsIn({ servers, files }: CustomTools): OwnTool[] {
  return [
    ...servers.flatMap(({ server, span }) => server.tools.map((tool) => ownServerTool(tool, span))),
    ...files.flatMap(({ tools, definitions, tags, span }) =>
      tools.map(({ spec }): OwnTool => {
        const { name } = spec;
        return { spec, span: definitions.get(name) ?? span, origin: "function", tags: tags.get(name) ?? {} };
      }),
    ),
  ];
}

export function ownServerTool({ spec, locked }: ServerTool, span: Span): OwnTool {
  return { spec, span, origin: "server", tags: { untrusted: locked.openWorldHint } };
}

/** Where two files disagree, the label holds. */
export function withDeclared<Labels extends { readonly reasons: Reasons }>(
  labels: Labels,
  declarations: readonly LabelDeclaration[],
  of: LabelDeclaration["of"],
  name: string,
): Labels {
  return declarations
    .filter((each) => each.of === of && each.name === name)
    .toSorted((a, b) => Number(LABEL_KEYS[a.key].holds) - Number(LABEL_KEYS[b.key].holds))
    .reduce((known, { key, span, why = `it is listed under \`${key}\`` }) => {
      const { label, holds } = LABEL_KEYS[key];
      return { ...known, [label]: holds, reasons: { ...known.reasons, [label]: { why, span } } };
    }, labels);
}

function explainOwn({ spec, span, origin, tags }: OwnTool): ExplainedTool {
  const addresses = tags.sends ?? guessAddresses(spec);
  const isServer = origin === "server";
  const marked = (tag: string, hint: string, not: string = ""): Reason => ({
    why: isServer
      ? `its server ${not ? "does not set" : "sets"} \`${hint}\``
      : `it is ${not}marked \`@${tag}\``,
    span,
  });
  const owner = isServer ? "it is a tool of your MCP server" : "it is a function of yours";
  const names = addresses.map((name) => `\`${name}\``).join(", ");
  const guess = `${names} ${addresses.length > 1 ? "look like addresses" : "looks like an address"}`;
  return {
    ...NO_LABELS,
    untrusted: Boolean(tags.untrusted),
    private: !tags.public,
    acts: !spec.readOnly,
    sends: addresses.length > 0,
    addresses,
    reads: filesTakenBy(spec),
    reasons: {
      ...(tags.untrusted && { untrusted: marked("untrusted", "openWorldHint") }),
      private: { why: tags.public ? "it is marked `@public`" : owner, span },
      acts: marked("readonly", "readOnlyHint", spec.readOnly ? "" : "not "),
      ...(addresses.length > 0 && { sends: { why: guess, span } }),
      ...(tags.sends && {
        sends: { why: `it is marked \`@sends ${addresses.join(", ") || "none"}\``, span },
      }),
    },
  };
}

/** For a parameter that is a file, a caller may give a path in the workspace. */
function filesTakenBy({ parameters }: ToolSpec): FilePlace[] {
  const isFile = (schema: Value): boolean => isMap(schema) && schema["format"] === "binary";
  const count = (schema: Value): number =>
    (isList(schema) ? schema : isMap(schema) ? Object.values(schema) : []).reduce(
      (sum: number, part) => sum + count(part),
      Number(isFile(schema)),
    );
  const { properties } = parameters;
  const plain = Object.entries(isMap(properties) ? properties : {}).filter(([, schema]) => isFile(schema));
  return plain.length === count(parameters) ? plain.map(([parameter]) => ({ parameter })) : [{}];
}

function explainBuiltIn(name: string, start: Start): ExplainedTool {
  const labels = labelsOf(name, start);
  const [always, online] = [DEFAULT_START, { ...DEFAULT_START, hasNetwork: start.hasNetwork }].map((each) =>
    labelsOf(name, each),
  );
  const explain = (label: Label, usual: string, withMount: string = usual): Reasons => {
    const why = always?.[label] ? usual : online?.[label] ? "its code has the network" : withMount;
    return labels[label] ? { [label]: { why } } : {};
  };
  const reasons = {
    ...explain("untrusted", "it returns what third parties wrote"),
    ...explain("private", "it can read a mount"),
    ...explain("acts", "it posts", "it can change a `:rw` mount"),
    ...explain(
      "sends",
      labels.addresses.length > 0 ? "its caller chooses the address" : "it types into a page",
    ),
  };
  return { ...labels, reasons };
}
