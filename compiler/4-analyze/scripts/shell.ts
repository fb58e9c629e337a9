import { parse, type HereDoc, type SyntaxNode } from "unbash";
import type { Quoting } from "../../../runtime/core/index.js";
import { awkSlotAt, sedSlotAt } from "./filters.js";
import { pythonSlotAt } from "./python.js";
import { runnerOf } from "./runners.js";
import {
  followsBackslash,
  isJsonValueAt,
  MARK,
  replaced,
  unsafe,
  type Escaping,
  type Marked,
  type Replacement,
  type Script,
} from "./script.js";

/** A node and those around it, innermost first. */
type Path = readonly SyntaxNode[];
type Placement = Escaping & { readonly range?: { pos: number; end: number } };
type ShellPlacement = Placement & { readonly quoting?: Quoting };

/** As in `{1..5}`, which is not a range if a number has quotes. */
const RANGE = new RegExp(`\\{[-\\d${MARK}]+(?:\\.\\.[-\\d${MARK}]+){1,2}\\}`, "g");

/** Finds the quotes around each placeholder of a bash command. */
export function shellScript({ text, values }: Marked, isTyped: boolean): Script {
  const paths = pathsTo([...values.keys()], text);
  const replacements: Replacement[] = [];
  const heredocs = new Set<HereDoc>();
  const typed = <T>(quoting: T): T | "terminal" => (isTyped && quoting === "double" ? "terminal" : quoting);
  for (const [offset, value] of values) {
    const path = paths?.get(offset) ?? [];
    const placement: Placement = paths
      ? placementAt(path, offset, text)
      : unsafe("in a command that is not valid bash");
    const { range = { pos: offset, end: offset + 1 }, ...slot } = placement;
    const outer = slot.outer?.map((each, index, all) => (index === all.length - 1 ? typed(each) : each));
    const quoting = outer ? slot.quoting : typed(slot.quoting);
    replacements.push({ start: range.pos, end: range.end, part: { value, ...slot, quoting, outer } });
    if (/^(?:none|pattern|double|heredoc)$/.test(slot.outer?.at(-1) ?? slot.quoting ?? ""))
      replacements.push(...closeExpansion(text, range.pos));
    const [, parent] = path.filter(({ type }) => type !== "Literal");
    if (!slot.hazard && parent?.type === "HereDoc") heredocs.add(parent);
  }
  for (const heredoc of heredocs) replacements.push(...renamable(heredoc, text));
  const delimiters = new Set([...heredocs].map(({ delimiter }) => delimiter?.value ?? ""));
  return { parts: replaced(text, replacements), delimiters: [...delimiters], isTyped };
}

/** There are none if the command is not valid bash. */
function pathsTo(offsets: readonly number[], text: string): Map<number, Path> | undefined {
  const script = parse(text);
  const paths = new Map<number, Path>();
  const visit = (value: unknown, outer: Path): void => {
    if (typeof value !== "object" || value === null) return;
    const path = isNode(value) ? [value, ...outer] : outer;
    if (isNode(value))
      for (const offset of offsets)
        if (value.pos <= offset && offset < value.end && path.length > (paths.get(offset)?.length ?? 0))
          paths.set(offset, path);
    for (const child of Object.values(value)) visit(child, path);
  };
  // The parser computes a word's parts lazily, and this forces them.
  visit(JSON.parse(JSON.stringify(script)), []);
  return script.errors?.length ? undefined : paths;
}

function placementAt(path: Path, offset: number, text: string): Placement {
  // Quoting starts again in each `$(...)`.
  const depth = path.findIndex(({ type }) => type === "Script");
  const own = path.slice(0, depth);
  const hazard = hazardIn(path, own);
  if (hazard) return unsafe(hazard);
  const placement = quotingAt(own, offset, text);
  const runner = runnerOf(own, path.slice(own.length));
  if (!runner) {
    const holder = own.find(({ type }) => type === "Word" || type === "HereDoc");
    const content = holder && contentOf(holder, offset, text);
    return { ...placement, isJson: content && isJsonValueAt(content.code, content.at) };
  }
  // The value is escaped for the program that runs the code, and then for this shell.
  const { escape, quoting } = placement;
  const inner = escape === "shellText" && runner.code && slotInCode(runner.name, runner.code, offset, text);
  return inner && !inner.hazard && quoting
    ? { ...inner, outer: [...(inner.outer ?? []), quoting] }
    : unsafe(`in text that \`${runner.name}\` runs as code`);
}

/** What a word or a here-document holds once its quotes are removed, and the placeholder's offset in that. */
function contentOf(
  holder: SyntaxNode,
  offset: number,
  text: string,
): { code: string; at: number } | undefined {
  const source = holder.type === "HereDoc" ? holder.body : holder.type === "Word" ? holder : undefined;
  if (!source) return undefined;
  const code =
    source.type === "Word"
      ? source.value
      : (source.parts?.map((part) => (part.type === "Literal" ? part.value : part.text)).join("") ??
        source.text);
  const earlier = text.slice(source.pos, offset).split(MARK).length;
  return { code, at: code.split(MARK, earlier).join(MARK).length };
}

/** How to escape a placeholder in the code that a program is given as an argument or as its input. */
function slotInCode(runner: string, holder: SyntaxNode, offset: number, text: string): Escaping | undefined {
  const content = contentOf(holder, offset, text);
  if (!content) return undefined;
  const { code, at } = content;
  if (/python[\d.]*$/.test(runner)) return pythonSlotAt(code, at);
  if (runner.endsWith("sed")) return sedSlotAt(code, at);
  if (runner.endsWith("awk")) return awkSlotAt(code, at);
  const path = /(?:^|\/)(?:ba|da)?sh$/.test(runner) && pathsTo([at], code)?.get(at);
  // These need changes to the code around the placeholder.
  if (!path || path.some(({ type }) => type === "HereDoc") || closeExpansion(code, at).length > 0)
    return undefined;
  const { range, ...slot } = placementAt(path, at, code);
  return range && range.end - range.pos > 1 ? { ...slot, escape: "shellText" } : slot;
}

function quotingAt(own: Path, offset: number, text: string): ShellPlacement {
  const has = (type: RegExp): boolean => own.some((node) => type.test(node.type));
  if (has(/^(?:Arithmetic(?!For)|Slice$)/) || isInIndex(own, offset) || own.some(comparesNumbers))
    return { escape: "shellInteger" };
  if (has(/^ParameterExpansion$/)) return unsafe("inside `${...}`");

  const word = own.find((node) => node.type === "Word");
  const heredoc = own.find((node) => node.type === "HereDoc");
  const escaped = (quoting: Quoting): ShellPlacement => ({ escape: "shellText", quoting });
  if (has(/^HereDocBody$/) && heredoc?.delimiter?.quoted) return escaped("verbatim");
  if (!word && !has(/^HereDocBody$/))
    return /(?:^|[\s;&|(])#.*$/.test(text.slice(text.lastIndexOf("\n", offset) + 1, offset)) && !heredoc
      ? escaped("comment")
      : unsafe("where the shell expects a name");
  if (!has(/^SingleQuoted$/) && followsBackslash(text, offset)) return unsafe("after a backslash");
  if (!word) return escaped("heredoc");
  if (has(/^AnsiCQuoted$/)) return escaped("ansi");

  const isInRange = [...text.matchAll(RANGE)].some(
    ({ index, 0: range }) => index < offset && offset < index + range.length,
  );
  if (isInRange && !has(/Quoted$/)) return { escape: "shellInteger" };

  const parent = own[own.indexOf(word) + 1];
  const isAlone = word.value === MARK && /^(["']?).\1$/.test(word.text);
  if (parent?.type === "Command" && parent.name === word && word.value === MARK)
    return unsafe("as the name of a command");
  const isList = parent?.type === "Command" || parent?.type === "ArrayValue" || parent?.type === "For";
  const isOrdinary =
    parent !== undefined &&
    (isList || /^(?:Assignment|Redirect|HereString)$/.test(parent.type)) &&
    !/[[{(~]/.test(text.slice(word.pos, offset)) &&
    !/[<>]/.test(text[word.end] ?? "") &&
    !(parent.type === "Command" && parent.name === word && !word.text.includes("/"));
  const bare = isOrdinary ? "none" : "pattern";
  const quoting = has(/^SingleQuoted$/) ? "single" : has(/^(?:DoubleQuoted|LocaleString)$/) ? "double" : bare;
  return isList && isAlone ? { escape: "shellWords", quoting, range: word } : escaped(quoting);
}

/** The places in which the shell reads the value a second time. */
function hazardIn(path: Path, own: Path): string | undefined {
  if (path.some((node) => node.type === "CommandExpansion" && node.text.startsWith("`")))
    return "between backquotes";
  if (path.slice(own.length).some(({ type }) => type === "HereDocBody"))
    return "in a `$(...)` inside a here-document";
  return own.some((node) => node.type === "TestUnary" && node.operator === "-v")
    ? "as the name of a variable"
    : undefined;
}

function isInIndex(own: Path, offset: number): boolean {
  return own.some(
    (node) => "index" in node && node.index && node.index.pos <= offset && offset < node.index.end,
  );
}

function comparesNumbers(node: SyntaxNode): boolean {
  return node.type === "TestBinary" && /^-(?:eq|ne|[lg][te])$/.test(node.operator);
}

/** Keeps a `$` or a `$name` just before a placeholder from absorbing the start of its value. */
function closeExpansion(text: string, end: number): Replacement[] {
  const start = text.lastIndexOf("$", end);
  const name = text.slice(start + 1, end);
  if (
    start < 0 ||
    !/^(?:[a-z_]\w*)?$/i.test(name) ||
    text[start - 1] === "$" ||
    followsBackslash(text, start)
  )
    return [];
  return [{ start, end, part: name === "" ? "\\$" : `\${${name}}` }];
}

/** Leaves room for a suffix on both delimiters. The tabs that `<<-` removes go now, so that a value keeps its own. */
function renamable({ pos, operator, delimiter, body, closing }: HereDoc, text: string): Replacement[] {
  const suffixes = [delimiter, closing].flatMap((each) =>
    each ? { start: each.end, end: each.end, part: null } : [],
  );
  if (operator === "<<") return suffixes;
  const dash = text.indexOf("<<-", pos) + 2;
  const tabs = [...text.slice(body.pos, closing?.end).matchAll(/^\t+/gm)].map((match) => ({
    start: body.pos + match.index,
    end: body.pos + match.index + match[0].length,
    part: "",
  }));
  return [...suffixes, ...tabs, { start: dash, end: dash + 1, part: "" }];
}

function isNode(value: object): value is SyntaxNode {
  return "type" in value && "pos" in value;
}
