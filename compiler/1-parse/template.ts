import Mustache from "mustache";
import { unescapeTags } from "./template-blocks.js";

export type Segment = { readonly kind: "text"; readonly text: string } | Slot;

/** A part of a text that is filled in when the workflow runs. */
export type Slot = Placeholder | EnvReference;

export interface Placeholder {
  readonly kind: "placeholder";
  readonly start: number;
  readonly end: number;
  /** What stands between the braces, trimmed. */
  readonly name: string;
  /** `{{ x }}` and `{{{x}}}` occur in ordinary text too, so they are variables only if one has that name. */
  readonly isDoubtful: boolean;
}

export interface EnvReference {
  readonly kind: "env";
  readonly start: number;
  readonly end: number;
  readonly name: string;
  readonly fallback?: readonly Segment[];
}

// What follows the braces is never one of Mustache's sigils, so sections, comments and partials stay text.
const PLACEHOLDER = /\{\{(?=([ \t]*))\1[^\s{}#^/>!&=][^{}\n]*\}\}/g;
const MAX_DEFAULT_NESTING = 20;

/** Splits text at `${NAME}` and at `{{name}}`. */
export function parseTemplate(text: string): Segment[] {
  return splitAtEnv(text, 0, 0, splitAtPlaceholders);
}

/** Splits text that is not a template, where only `${NAME}` counts. */
export function parseEnvText(text: string): Segment[] {
  return splitAtEnv(text, 0, 0, plain);
}

type SplitText = (text: string, offset: number) => Segment[];

function plain(text: string): Segment[] {
  return text === "" ? [] : [{ kind: "text", text }];
}

function splitAtEnv(text: string, offset: number, depth: number, splitText: SplitText): Segment[] {
  const segments: Segment[][] = [];
  const opening = /(\$?)\$\{([A-Za-z_]\w*)(\}|:-)/g;
  const lastBrace = text.lastIndexOf("}");
  let done = 0;
  for (let found = opening.exec(text); found && found.index < lastBrace; found = opening.exec(text)) {
    const [written, escape, name = "", after] = found;
    segments.push(splitText(text.slice(done, found.index), offset + done));
    done = opening.lastIndex;
    if (escape || depth > MAX_DEFAULT_NESTING) {
      segments.push(plain(written.slice(escape?.length)));
      continue;
    }
    const close = after === "}" ? done - 1 : closingBrace(text, done);
    const fallback =
      after === "}" ? undefined : splitAtEnv(text.slice(done, close), offset + done, depth + 1, plain);
    segments.push([{ kind: "env", start: offset + found.index, end: offset + close + 1, name, fallback }]);
    done = opening.lastIndex = close + 1;
  }
  return [...segments.flat(), ...splitText(text.slice(done), offset + done)];
}

/** The brace that pairs with the one before `from`, or failing that the first. */
function closingBrace(text: string, from: number): number {
  for (let index = from, open = 1; index < text.length && text[index] !== "\n"; index += 1) {
    if (text[index] === "{") open += 1;
    if (text[index] === "}" && (open -= 1) === 0) return index;
  }
  return text.indexOf("}", from);
}

function splitAtPlaceholders(text: string, offset: number): Segment[] {
  const segments: Segment[] = [];
  let done = 0;
  for (const { name, start, end } of findPlaceholders(text)) {
    const isEscaped = text[start - 1] === "\\";
    segments.push(...plain(unescapeTags(text.slice(done, isEscaped ? start - 1 : start))));
    done = isEscaped ? start : end;
    const isDoubtful = end - start !== name.length + 4 || text[start - 1] === "{";
    if (!isEscaped)
      segments.push({ kind: "placeholder", start: offset + start, end: offset + end, name, isDoubtful });
  }
  return [...segments, ...plain(unescapeTags(text.slice(done)))];
}

const TAG_OR_BRACE = new RegExp(`${PLACEHOLDER.source}|[{}]`, "g");

/** Mustache makes a token of every character, so it is given only the runs of braces and what they enclose. */
function findPlaceholders(text: string): { name: string; start: number; end: number }[] {
  return [...text.matchAll(/(?<!\{)\{\{+[^{}\n]*\}\}/g)].flatMap(({ 0: run, index }) => {
    const masked = run.replace(TAG_OR_BRACE, (written) => (written.length === 1 ? "_" : written));
    return Mustache.parse(masked)
      .filter(([type]) => type === "name")
      .map(([, name, start, end]) => ({ name, start: index + start, end: index + end }));
  });
}
