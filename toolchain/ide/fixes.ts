import { isName } from "../../compiler/1-parse/expression.js";
import { lineOf, textOf, type SourceFile, type Span } from "../../compiler/1-parse/source.js";
import { isPromptPath } from "../../compiler/1-parse/sources.js";
import { entriesIn, entryOf, type YamlNode } from "../../compiler/1-parse/yaml.js";
import type { Code } from "../../compiler/diagnostics/catalogue.js";
import type { Diagnostic } from "../../compiler/diagnostics/diagnostic.js";
import type { Edit } from "./edit.js";
import { workingRewrites } from "./rewrites.js";
import type { Workspace } from "./workspace.js";
import { scalarAt } from "./yaml-path.js";

export interface Fix {
  readonly title: string;
  readonly diagnostic: Diagnostic;
  readonly edit: Edit;
  /** The most likely fix. */
  readonly isPreferred?: boolean;
}

type Fixer = (diagnostic: Diagnostic, root: YamlNode | undefined) => Omit<Fix, "diagnostic"> | undefined;

const FIXERS: Partial<Record<Code, readonly Fixer[]>> = {
  "argument-unused": [removeEntry],
  "key-ineffective": [removeEntry],
  "parameter-unused": [removeEntry],
  "placeholder-unquoted": [quoteValue],
  "variable-undefined": [declareInput, escapeBraces],
};

/** Fixes for the diagnostics that overlap a span, or if there are none, its line. */
export function fixesAt(workspace: Workspace, { file, start, end }: Span): Fix[] {
  const root = workspace.parse(file);
  const touching = (from: number, to: number): Diagnostic[] =>
    workspace
      .diagnostics(file.path)
      .filter(({ span }) => span.file.path === file.path && span.start <= to && from <= span.end);
  const near = touching(start, end);
  const { line } = file.positionAt(start);
  return (
    near.length > 0 ? near : touching(startOf(file, line), file.offsetAt({ line, column: Infinity }))
  ).flatMap((diagnostic) =>
    [
      ...workingRewrites(workspace, diagnostic),
      ...[replace, useLet, offerAlternatives, ...(FIXERS[diagnostic.code] ?? []), silence].flatMap(
        (fixer) => fixer(diagnostic, root) ?? [],
      ),
    ].map((fix) => ({ ...fix, diagnostic })),
  );
}

function replace({ span, replacement }: Diagnostic): ReturnType<Fixer> {
  if (replacement === undefined) return undefined;
  return { title: `Change to \`${replacement}\``, edit: { span, text: replacement }, isPreferred: true };
}

/** A `set_variable` with contracts stays, since a `let` has none. */
function useLet({ span, expression }: Diagnostic, root: YamlNode | undefined): ReturnType<Fixer> {
  const [body, step] = scalarAt(root, span.start)?.parents ?? [];
  const [keyword, name] = [entryOf(step, "set_variable")?.key, entryOf(body, "name")?.node];
  if (!expression || !body || !keyword || name?.kind !== "scalar" || !isName(name.text)) return undefined;
  if (entriesIn(body).length > 2 || body.span.start < keyword.span.end) return undefined;
  const end = body.span.start + textOf(body.span).trimEnd().length;
  const text = `let: { ${name.text}: ${JSON.stringify(expression)} }`;
  return {
    title: "Compute it with `let`",
    edit: { span: span.file.span(keyword.span.start, end), text },
    isPreferred: true,
  };
}

function offerAlternatives({ span, alternatives = [] }: Diagnostic): Omit<Fix, "diagnostic">[] {
  return alternatives.map(({ title, text }) => ({ title, edit: { span, text } }));
}

/** The comment goes above the key, since a line of a prompt can hold none. */
function silence({ code, severity, span }: Diagnostic, root: YamlNode | undefined): ReturnType<Fixer> {
  if (severity === "error" || code === "silence-invalid") return undefined;
  const title = `Silence \`${code}\` here`;
  if (isPromptPath(span.file.path))
    return {
      title,
      edit: insertion(span.file, startOf(span.file, lineOf(span)), `{{! spexc-ignore: ${code} }}\n`),
    };
  const at = scalarAt(root, span.start);
  if (!at) return undefined;
  const key = at.isKey ? at.scalar : entriesIn(at.parents[0]).find(({ node }) => node === at.scalar)?.key;
  const line = lineOf((key ?? at.scalar).span);
  const [indent] = /^ */.exec(span.file.lineText(line)) ?? [];
  const edit = insertion(span.file, startOf(span.file, line), `${indent}# spexc-ignore: ${code}\n`);
  return { title, edit };
}

function quoteValue({ span: { file, start } }: Diagnostic): ReturnType<Fixer> {
  const line = file.positionAt(start).line;
  const [, before, value] =
    /^( *(?:- +)*(?:[\w-]+: +)?)(\{\{.*?)(?: +#.*| *)$/.exec(file.lineText(line)) ?? [];
  const isInFlow = before === undefined || value === undefined;
  const [lone] = /^\{\{[^{}]*\}\}(?= *[,}\]])/.exec(file.text.slice(start, start + 200)) ?? [];
  const [from, text] = isInFlow ? [start, lone] : [startOf(file, line) + before.length, value];
  if (text === undefined) return undefined;
  const edit = { span: file.span(from, from + text.length), text: JSON.stringify(text) };
  return { title: "Put quotes around the value", edit, isPreferred: true };
}

function declareInput({ span }: Diagnostic, root: YamlNode | undefined): ReturnType<Fixer> {
  const { file } = span;
  const name = textOf(span);
  const [inputs, steps] = [entryOf(root, "inputs"), entryOf(root, "workflow")];
  // A call's `return` names a variable of another file.
  const isOwn = !/(call|calls,\d+),return$/.test(String(scalarAt(root, span.start)?.steps));
  if (!/^[\p{L}\p{N}_-]+$/u.test(name) || !isOwn || !steps || (root && isFlow(root))) return undefined;
  const title = `Declare \`${name}\` as an input`;
  if (!inputs) return { title, edit: insertion(file, steps.key.span.start, `inputs:\n  ${name}: string\n`) };
  const [first] = entriesIn(inputs.node);
  if (!first) return undefined;
  const { start } = first.key.span;
  const gap = isFlow(inputs.node) ? ", " : `\n${" ".repeat(file.positionAt(start).column - 1)}`;
  return { title, edit: insertion(file, start, `${name}: string${gap}`) };
}

function escapeBraces({ span: { file, start } }: Diagnostic, root: YamlNode | undefined): ReturnType<Fixer> {
  const at = scalarAt(root, start);
  if (!(at || isPromptPath(file.path)) || !file.text.startsWith("{{", start - 2)) return undefined;
  const edit = insertion(file, start - 2, at?.scalar.style === "QUOTE_DOUBLE" ? "\\\\" : "\\");
  return { title: "Keep the braces as text", edit };
}

function removeEntry({ span }: Diagnostic, root: YamlNode | undefined): ReturnType<Fixer> {
  const { file } = span;
  const at = scalarAt(root, span.start);
  const [map] = at?.isKey ? at.parents : [];
  const entries = entriesIn(map);
  const index = entries.findIndex(({ key }) => key === at?.scalar);
  const [previous, entry, next] = [entries[index - 1], entries[index], entries[index + 1]];
  // What an alias or a merge brought in is written elsewhere.
  const isInPlace = entries.every(
    ({ key, node }) => map && key.span.start >= map.span.start && node.span.start >= key.span.start,
  );
  if (!map || !entry || !isInPlace || textOf(map.span).includes("&")) return undefined;
  const title = `Remove \`${entry.key.text}\``;
  const remove = (start: number, end: number): ReturnType<Fixer> => ({
    title,
    edit: { span: file.span(start, end), text: "" },
  });
  const { start } = entry.key.span;
  const end = entry.node.span.start + textOf(entry.node.span).trimEnd().length;
  if (isFlow(map))
    return next ? remove(start, next.key.span.start) : remove(previous?.node.span.end ?? start, end);
  const lineStart = startOf(file, lineOf(entry.key.span));
  // After `- `, the next key takes this one's place.
  if (file.text.slice(lineStart, start).trim() !== "") return next && remove(start, next.key.span.start);
  return remove(lineStart, startOf(file, file.positionAt(end).line + 1));
}

function isFlow({ span }: YamlNode): boolean {
  return span.file.text[span.start] === "{";
}

function startOf(file: SourceFile, line: number): number {
  return file.offsetAt({ line, column: 1 });
}

function insertion(file: SourceFile, offset: number, text: string): Edit {
  return { span: file.span(offset, offset), text };
}
