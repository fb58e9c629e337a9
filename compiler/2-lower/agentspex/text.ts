import { reportMisread } from "../../1-parse/misread.js";
import { locate, partOf, type LocatedText } from "../../1-parse/scalar-text.js";
import { reportTemplateBlocks } from "../../1-parse/template-blocks.js";
import {
  parseEnvText,
  parseTemplate,
  type EnvReference,
  type EnvSegment,
  type Placeholder,
  type Slot,
} from "../../1-parse/template.js";
import type { YamlNode, YamlScalar } from "../../1-parse/yaml.js";
import { apply, field, invalid, literal, type Expression } from "../../3-ir/expression.js";
import { nearestOrPlural } from "../../diagnostics/suggest.js";
import { lookUpName, reportUndefined, visibleNames, type ExpressionContext } from "./context.js";

const PATH = /^[\p{L}_][\p{L}\p{M}\p{N}_-]*(?:\.[\p{L}\p{M}\p{N}_-]+)*$/u;

/** The first name in `items[0]`, `count + 1` or `- name -`, and the second in `len(items)` or `upper name`. */
const COMPUTED = /^[-~]?\s*([\p{L}\p{N}_]+)(?![\p{L}\p{N}_]|\s*[:,])(?:[( ]([\p{L}\p{N}_]+)(?:[.)]|$))?/u;

/** A key may have spaces and punctuation, but an empty name, `k[0]` and `k()` are mistakes. */
const NOT_A_FIELD = /^\s*$|\S\[(?:[-:\d]+|["'].*["'])\]$|\(\)$/;
const DOTTED_PATH_HELP = "A placeholder holds a name or a dotted path. Compute anything more with `let`.";

export function isPath(text: string): boolean {
  return PATH.test(text);
}

/** A template, as text. `decode` is applied to the parts that were written out. */
export function lowerTemplate(
  context: ExpressionContext,
  source: LocatedText,
  decode: (text: string) => string = (text) => text,
): Expression {
  // The names that a block binds, such as a loop's item, would each be one more error.
  if (reportBlocks(context, source)) return invalid(source.spanOf(0, source.text.length));
  const parts = parseTemplate(source.text).map((segment) =>
    segment.kind === "text"
      ? decode(segment.text)
      : (lowerSlot(context, source, segment) ?? decode(source.text.slice(segment.start, segment.end))),
  );
  return joinParts(parts, source);
}

/** Returns whether the text has a Jinja or Handlebars tag over a variable. */
export function reportBlocks(context: ExpressionContext, source: LocatedText): boolean {
  const isKnown = (name: string): boolean =>
    lookUpName(context, name, source.spanOf(0, source.text.length)) !== undefined;
  const help = "Only prompts have sections. Choose or build this text in a step before.";
  return reportTemplateBlocks(source, isKnown, () => help, context.report);
}

export function template(context: ExpressionContext, node: YamlScalar): Expression;
export function template(context: ExpressionContext, node: YamlScalar | undefined): Expression | undefined;
export function template(context: ExpressionContext, node: YamlScalar | undefined): Expression | undefined {
  return node && lowerTemplate(context, locate(node));
}

/** Text that is not a template, where only `${NAME}` is filled in. */
export function envText(node: YamlScalar): Expression {
  const source = locate(node);
  return joinEnvSegments(parseEnvText(source.text), source);
}

/** The value that a slot stands for, or nothing if it is text after all. */
export function lowerSlot(
  context: ExpressionContext,
  source: LocatedText,
  slot: Slot,
): Expression | undefined {
  return slot.kind === "env" ? lowerEnv(slot, source) : lowerPlaceholder(context, source, slot);
}

/** `a.b.c`, if `a` is a variable. */
export function lookUpPath(context: ExpressionContext, path: LocatedText): Expression | undefined {
  const [head = "", ...fields] = path.text.split(".");
  const root = lookUpName(context, head, path.spanOf(0, head.length));
  if (!root) return undefined;
  let end = head.length;
  return fields.reduce((of: Expression, name): Expression => {
    end += name.length + 1;
    if (of.kind === "invalid") return of;
    if (!NOT_A_FIELD.test(name)) return field(of, name, path.spanOf(end - name.length, end));
    const span = path.spanOf(end - name.length - 1, end);
    context.report("field-unknown", span, `\`.${name}\` is not the name of a field.`, {
      help: name.trim() ? DOTTED_PATH_HELP : "Remove the dot, or write a name after it.",
    });
    return invalid(span);
  }, root);
}

export function resolvePath(context: ExpressionContext, path: LocatedText, otherwise?: string): Expression {
  const [head = ""] = path.text.split(".");
  return lookUpPath(context, path) ?? reportUndefined(context, head, path.spanOf(0, head.length), otherwise);
}

/** The placeholder that an expression consists of, if that is all there is to it. */
export function lonePlaceholder(text: Expression): Expression | undefined {
  const [only, ...others] = text.kind === "text" ? text.parts : [];
  return typeof only === "object" && only.kind !== "env" && others.length === 0 ? only : undefined;
}

/** A YAML value as it is. `lowerText` says what its texts mean. */
export function lowerData(node: YamlNode, lowerText: (node: YamlScalar) => Expression): Expression {
  const { span } = node;
  if (node.kind === "list")
    return { kind: "list", span, items: node.items.map((item) => lowerData(item, lowerText)) };
  if (node.kind === "map") {
    const entries = node.entries.map((entry) => ({
      key: lowerData(entry.key, lowerText),
      value: lowerData(entry.node, lowerText),
    }));
    return { kind: "map", span, entries };
  }
  if (typeof node.value !== "string") return literal(node.value, span);
  const lowered = lowerText(node);
  const isUnquotedEnv = node.style === "PLAIN" && lowered.kind === "env";
  return isUnquotedEnv ? apply("unquoted", [lowered], span) : lowered;
}

/** An argument: a lone placeholder passes its value, with its type. */
export function lowerArgument(context: ExpressionContext, node: YamlNode, name?: string): Expression {
  reportMisread(node, context.report, name);
  return lowerData(node, (scalar) => {
    const text = template(context, scalar);
    return lonePlaceholder(text) ?? text;
  });
}

function lowerPlaceholder(
  context: ExpressionContext,
  source: LocatedText,
  { name, start, end, isAmbiguous }: Placeholder,
): Expression | undefined {
  const nameStart = source.text.indexOf(name, start + 2);
  const path = partOf(source, nameStart, nameStart + name.length);
  if (isPath(name) && !isAmbiguous) {
    return resolvePath(
      context,
      path,
      `Declare it under \`parameters\` or set it in a step. For the braces as text, write \`\\{{${name}}}\`.`,
    );
  }
  const value = lookUpPath(context, path);
  if (value) return value;

  const meant = isPath(name) ? nearestOrPlural(name.replace(/\..*/, ""), visibleNames(context)) : undefined;
  const [, first, argument] = COMPUTED.exec(name) ?? [];
  const isUnsupported =
    !isPath(name) && visibleNames(context).some((each) => each === first || each === argument);
  if (meant !== undefined || isUnsupported) {
    const help = isUnsupported ? DOTTED_PATH_HELP : `Did you mean \`${meant}\`?`;
    context.report(
      "placeholder-as-text",
      source.spanOf(start, end),
      `\`${source.text.slice(start, end)}\` is sent as it is written.`,
      { help },
    );
  }
  return undefined;
}

function lowerEnv({ name, fallback, start, end }: EnvReference, source: LocatedText): Expression {
  return {
    kind: "env",
    name,
    fallback: fallback && joinEnvSegments(fallback, source),
    span: source.spanOf(start, end),
  };
}

function joinEnvSegments(segments: readonly EnvSegment[], source: LocatedText): Expression {
  const parts = segments.map((segment) =>
    segment.kind === "env" ? lowerEnv(segment, source) : segment.text,
  );
  return joinParts(parts, source);
}

export function joinParts(parts: readonly (string | Expression)[], source: LocatedText): Expression {
  const span = source.spanOf(0, source.text.length);
  if (parts.every((part) => typeof part === "string")) return literal(parts.join(""), span);
  const [only] = parts;
  return parts.length === 1 && typeof only === "object" && only.kind === "env"
    ? only
    : { kind: "text", parts, span };
}
