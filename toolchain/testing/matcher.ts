import type { Span } from "../../compiler/1-parse/source.js";
import { entriesIn, itemsOf, type YamlMap, type YamlNode } from "../../compiler/1-parse/yaml.js";
import type { Report } from "../../compiler/diagnostics/diagnostic.js";
import { nearest } from "../../compiler/diagnostics/suggest.js";
import {
  describe,
  isList,
  isMap,
  lookUp,
  matching,
  messageOf,
  regExpOf,
  toJson,
  type Value,
} from "../../runtime/core/index.js";
import { valueOf } from "./values.js";

/** Says where and how a value differs from what is expected, if it does. Undefined stands for a value that is absent. */
export type Matcher = (found: Value | undefined) => Mismatch | undefined;

export interface Mismatch {
  readonly span: Span;
  /** From the whole value to the part that differs, as in `.items[2]`. */
  readonly path: string;
  /** Completes "should ...". */
  readonly wanted: string;
  readonly found: Value | undefined;
}

type Reader = (node: YamlNode, report: Report) => Matcher;

const OPERATORS: Readonly<Record<string, Reader>> = {
  equals: (node) =>
    test(node, `be ${jsonOf(node)}`, (found) => canonical(found) === canonical(valueOf(node))),
  contains: (node, report) => all(itemsOf(node).map((part) => containing(part, true, report))),
  lacks: (node, report) => all(itemsOf(node).map((part) => containing(part, false, report))),
  matches(node, report) {
    const pattern = readPattern(node, report);
    return test(
      node,
      `match ${pattern}`,
      (found) => typeof found === "string" && matching(pattern, found, () => pattern.test(found)),
    );
  },
  length(node, report) {
    const inner = readMatcher(node, report);
    return (found) => within(" (its length)", inner(lengthOf(found)));
  },
  at_least: (node, report) => bound(node, "at least", (found, limit) => found >= limit, report),
  at_most: (node, report) => bound(node, "at most", (found, limit) => found <= limit, report),
  not(node, report) {
    const inner = readMatcher(node, report);
    return test(
      node,
      `be there, and not match ${jsonOf(node)}`,
      (found) => found !== undefined && inner(found) !== undefined,
    );
  },
};

const OPERATOR_NAMES = Object.keys(OPERATORS);
const CONTAINMENT = ["contains", "lacks"];

/** A map matches by the fields that it names, a list item by item, and a text ignoring surrounding whitespace. */
export function readMatcher(node: YamlNode, report: Report): Matcher {
  if (node.kind === "map") return isOperatorMap(node) ? operators(node, report) : fields(node, report);
  if (node.kind === "list") {
    const items = node.items.map((item) => readMatcher(item, report));
    return all([
      test(node, `be ${jsonOf(node)}`, (found) => isList(found) && found.length === items.length),
      ...items.map(
        (item, index): Matcher =>
          (found) =>
            within(`[${index}]`, item(isList(found) ? found[index] : undefined)),
      ),
    ]);
  }
  const wanted = valueOf(node);
  return test(node, wanted === null ? "be absent or null" : `be ${jsonOf(node)}`, (found) =>
    typeof found === "string" && wanted !== null
      ? found.trim() === node.text.trim()
      : (found ?? null) === wanted,
  );
}

/** For a prompt or a message, where a bare text, or each of a list, is matched as a substring. */
export function readPartMatcher(node: YamlNode, report: Report): Matcher {
  const given = node.kind === "map" && isOperatorMap(node) ? node : undefined;
  const parts = given
    ? given.entries.filter(({ key }) => CONTAINMENT.includes(key.text)).flatMap(({ node }) => itemsOf(node))
    : itemsOf(node);
  if (!given && parts.every(({ value }) => value === ""))
    report("value-invalid", node.span, "This is empty, so it checks nothing.");
  for (const part of parts.filter(({ kind }) => kind !== "scalar")) {
    const [meant] = entriesIn(part).flatMap(({ key }) => nearest(key.text, OPERATOR_NAMES) ?? []);
    report("value-invalid", part.span, `This is looked for in a text, but it is ${describe(part.value)}.`, {
      help: meant
        ? `Did you mean \`${meant}\`?`
        : "Put quotes around text that holds `: ` or starts with a bracket.",
    });
  }
  return given ? operators(given, report) : all(parts.map((part) => containing(part, true, report)));
}

/** Whether it is a map of operators such as `contains`, rather than of fields. */
export function isOperatorMap(node: YamlNode): boolean {
  const entries = entriesIn(node);
  return entries.length > 0 && entries.every(({ key }) => OPERATOR_NAMES.includes(key.text));
}

function operators({ entries }: YamlMap, report: Report): Matcher {
  return all(
    entries.flatMap(({ key, node }) => {
      const isEmpty = itemsOf(node).length === 0 && CONTAINMENT.includes(key.text);
      if (isEmpty) report("value-invalid", node.span, `\`${key.text}\` is empty, so it checks nothing.`);
      return lookUp(OPERATORS, key.text)?.(node, report) ?? [];
    }),
  );
}

function fields(node: YamlMap, report: Report): Matcher {
  if (node.entries.length === 0) return test(node, "be {}", (found) => isMap(found) && lengthOf(found) === 0);
  return all([
    test(node, `match ${jsonOf(node)}`, isMap),
    ...node.entries.map(({ key, node }): Matcher => {
      const inner = readMatcher(node, report);
      return (found) => within(`.${key.text}`, inner(isMap(found) ? lookUp(found, key.text) : undefined));
    }),
  ]);
}

/** A text contains a substring, a list a matching item, and a map a key. Any other value fails `contains` and `lacks`. */
function containing(part: YamlNode, isWanted: boolean, report: Report): Matcher {
  const item = readMatcher(part, report);
  const holds = (found: Value | undefined): boolean | undefined => {
    if (isList(found)) return found.some((each) => !item(each));
    if (part.kind !== "scalar") return undefined;
    if (isMap(found)) return Object.hasOwn(found, part.text);
    // Every text contains the empty one, so that would check nothing.
    const wanted = part.text.replace(/\n$/, "");
    return typeof found === "string" && wanted !== "" ? found.includes(wanted) : undefined;
  };
  return test(part, `${isWanted ? "" : "not "}contain ${jsonOf(part)}`, (found) => holds(found) === isWanted);
}

function bound(
  node: YamlNode,
  words: string,
  holds: (found: number, limit: number) => boolean,
  report: Report,
): Matcher {
  const limit = valueOf(node);
  if (typeof limit !== "number") report("value-invalid", node.span, "This must be a number.");
  return test(
    node,
    `be ${words} ${jsonOf(node)}`,
    (found) => typeof found === "number" && holds(found, Number(limit)),
  );
}

function readPattern(node: YamlNode, report: Report): RegExp {
  try {
    if (node.kind === "scalar" && node.value !== null) return regExpOf(node.text);
    report("value-invalid", node.span, "`matches` takes a regular expression, in quotes.");
  } catch (error) {
    report("value-invalid", node.span, `${messageOf(error)}.`);
  }
  return /^/;
}

function test({ span }: YamlNode, wanted: string, holds: (found: Value | undefined) => boolean): Matcher {
  return (found) => (holds(found) ? undefined : { span, path: "", wanted, found });
}

function all(matchers: readonly Matcher[]): Matcher {
  return (found) => matchers.map((matcher) => matcher(found)).find(Boolean);
}

function within(step: string, mismatch: Mismatch | undefined): Mismatch | undefined {
  return mismatch && { ...mismatch, path: step + mismatch.path };
}

function lengthOf(value: Value | undefined): number | undefined {
  if (isMap(value)) return Object.keys(value).length;
  if (typeof value === "string") return Array.from(value).length;
  return isList(value) ? value.length : undefined;
}

function canonical(value: Value | undefined): string | undefined {
  return value === undefined ? undefined : toJson(value, { sortKeys: true });
}

function jsonOf(node: YamlNode): string {
  return quote(valueOf(node), 200);
}

/** A value on one line of a message. */
export function quote(value: Value | undefined, limit: number = 2000): string {
  const text = value === undefined ? "absent" : toJson(value, { ensureAscii: false });
  return text.length > limit ? `${text.slice(0, limit)}… (${text.length} characters)` : text;
}

/** `subject` starts the sentence. */
export function describeMismatch(subject: string, { path, wanted, found }: Mismatch): string {
  const part = path.startsWith(" ") || path === "" ? path : `, at ${path.replace(/^\./, "")},`;
  return `${subject}${part} should ${wanted}, but it is ${quote(found)}.`;
}
