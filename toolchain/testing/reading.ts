import { dirname, posix, resolve } from "node:path";
import { readFields, type Fields } from "../../compiler/1-parse/fields.js";
import type { Span } from "../../compiler/1-parse/source.js";
import type { Sources } from "../../compiler/1-parse/sources.js";
import { entriesIn, entryOf, itemsOf, type YamlNode, type YamlScalar } from "../../compiler/1-parse/yaml.js";
import type { Chatbot } from "../../compiler/3-ir/chatbot/index.js";
import type { Program } from "../../compiler/3-ir/workflow.js";
import type { Report } from "../../compiler/diagnostics/diagnostic.js";
import { quoteAll, suggest } from "../../compiler/diagnostics/suggest.js";
import { describe, type Value } from "../../runtime/core/index.js";
import { readMatcher, readPartMatcher, type Matcher } from "./matcher.js";
import { REPLY_RULE, TOOL_RULE } from "./schema.js";
import { EVERY_STEP, type Selector, type Visit } from "./selector.js";
import { checkToolResult } from "./tool-results.js";
import { valueOf, writtenValueOf } from "./values.js";

/** The context for reading the tests of one program. */
export interface Reading<Subject = Program | Chatbot> {
  readonly program: Subject;
  readonly sources: Sources;
  readonly report: Report;
  selector(node: YamlScalar): Selector;
  /** The tool's real name. One that the program does not have is reported, and is empty. */
  tool(node: YamlScalar): string;
}

export interface Rule {
  readonly span: Span;
  /** `subject` is the step's prompt, or the call's arguments. */
  fits(visit: Visit, subject: Value): boolean;
  readonly fail?: string;
}

export interface ReplyRule extends Rule {
  readonly turns: readonly Value[];
}

export interface ToolRule extends Rule {
  readonly tool: string;
  readonly returns: Value;
  readonly prints: string;
  readonly writes: readonly SetupFile[];
}

/** A file of the workspace: a text, or a copy of the user's file or folder. */
export type SetupFile = { readonly path: string; readonly span: Span } & (
  { text: string } | { from: string }
);

/** The first rule that fits is used. */
export function readReplies(reading: Reading, node: YamlNode | undefined): ReplyRule[] {
  if (node?.kind === "list") return node.items.map((item) => readReplyRule(reading, item));
  if (node?.kind !== "scalar")
    return bySelector(reading, node).map(({ selector, node }) => ({
      span: selector.span,
      fits: (visit) => selector.picks(visit),
      turns: (node.kind === "list" ? node.items : [node]).map(writtenValueOf),
    }));
  const { sources, report } = reading;
  const path = pathBeside(node);
  if (!sources.open(path))
    report(
      "file-unreadable",
      node.span,
      `There is no file \`${node.text}\`.`,
      sources.spellings.correction(node.text, path),
    );
  const root = sources.open(path) && sources.parse(path, report);
  if (root?.kind !== "scalar") return readReplies(reading, root);
  report("value-invalid", root.span, "A file of replies must hold a map, or a list of rules.");
  return [];
}

function readReplyRule(reading: Reading, node: YamlNode): ReplyRule {
  const fields = readRule(reading, node, REPLY_RULE, ["say", "turns", "fail"]);
  const { prompt, say, turns } = fields;
  return {
    ...ruleOf(reading, node, fields, prompt && readPartMatcher(prompt, reading.report)),
    turns: (say ? [say] : itemsOf(turns)).map(writtenValueOf),
  };
}

export function readToolRules(reading: Reading, node: YamlNode | undefined): ToolRule[] {
  return entriesIn(node).flatMap(({ key, node: rules }) => {
    const tool = reading.tool(key);
    return (rules.kind === "list" ? rules.items : [rules]).map((rule) => {
      const fields = readRule(reading, rule, TOOL_RULE, ["returns", "fail"]);
      if (fields.returns) checkToolResult(reading, tool, fields.returns);
      return {
        ...ruleOf(reading, rule, fields, fields.with && readMatcher(fields.with, reading.report)),
        tool,
        returns: fields.returns ? valueOf(fields.returns) : null,
        prints: fields.prints?.text ?? "",
        writes: readFiles(fields.writes, reading.report),
      };
    });
  });
}

function readRule<Schema extends typeof REPLY_RULE | typeof TOOL_RULE>(
  { report }: Reading,
  node: YamlNode,
  schema: Schema,
  outcomes: readonly string[],
): Fields<Schema> {
  let isValid = true;
  const fields = readFields(node, schema, { name: "a rule", span: node.span }, (...problem) => {
    isValid = false;
    report(...problem);
  });
  if (isValid && outcomes.filter((key) => Object.hasOwn(fields, key)).length !== 1)
    report("test-invalid", node.span, `A rule needs exactly one of ${quoteAll(outcomes)}.`);
  return fields;
}

function ruleOf(
  reading: Reading,
  { span }: YamlNode,
  fields: { step?: YamlNode; try?: YamlNode; fail?: YamlNode },
  matcher: Matcher | undefined,
): Rule {
  const selector = fields.step?.kind === "scalar" ? reading.selector(fields.step) : EVERY_STEP(span);
  return {
    span,
    fits: (visit, subject) =>
      selector.picks(visit) && (fields.try?.value ?? visit.try) === visit.try && !matcher?.(subject),
    fail: fields.fail?.kind === "scalar" ? fields.fail.text : undefined,
  };
}

/** The entries of a map whose keys pick steps, the most specific first. */
export function bySelector(reading: Reading, node?: YamlNode): { selector: Selector; node: YamlNode }[] {
  return entriesIn(node)
    .map(({ key, node }) => ({ selector: reading.selector(key), node }))
    .toSorted((a, b) => b.selector.rank - a.selector.rank);
}

export function readFiles(node: YamlNode | undefined, report: Report): SetupFile[] {
  return entriesIn(node).flatMap(({ key, node }): SetupFile[] => {
    const path = workspacePath(key, report);
    if (node.kind === "scalar") return [{ path, span: key.span, text: node.text }];
    const from = entryOf(node, "from")?.node;
    if (from?.kind === "scalar" && entriesIn(node).length === 1)
      return [{ path, span: from.span, from: pathBeside(from) }];
    const message = `A file is a text or {from: PATH}, but this is ${describe(node.value)}.`;
    report("value-invalid", node.span, message, { help: "Put JSON in quotes, or in a `|` block." });
    return [];
  });
}

export function workspacePath({ text, span }: YamlScalar, report: Report): string {
  const path = posix.normalize(text.replaceAll("\\", "/").replace(/^\/workspace\//, ""));
  if (/^(\/|\.\.(\/|$)|\w:)/.test(path))
    report("test-invalid", span, `\`${text}\` is outside the workspace.`);
  return path;
}

export function textIn(node: YamlNode, report: Report): string {
  if (node.kind === "scalar") return node.text;
  report("value-invalid", node.span, `This must be text, but it is ${describe(node.value)}.`, {
    help: "Put quotes around text that holds `: ` or starts with a bracket.",
  });
  return "";
}

export function pathBeside({ span, text }: YamlScalar): string {
  return resolve(dirname(span.file.path), text);
}

/** Whether the name is among the choices. If not, that is reported. */
export function isKnown(
  { text, span }: YamlScalar,
  choices: readonly string[],
  problem: string,
  report: Report,
): boolean {
  if (!choices.includes(text))
    report("test-invalid", span, `${problem} \`${text}\`.`, suggest(text, choices));
  return choices.includes(text);
}
