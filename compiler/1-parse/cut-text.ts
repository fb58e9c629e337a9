import type { Report } from "../diagnostics/diagnostic.js";
import type { YamlNode, YamlScalar } from "./yaml.js";

/** Which keys of a language hold text that is sent to a model, a tool or a person. */
export interface TextKeys {
  /** Keys whose own value is such text, or a list of it. */
  readonly text: RegExp;
  /** Keys of maps in which every value, at any depth, is such text. */
  readonly data: RegExp;
}

const COMMENT = /(\s+)(#.*?)[ \t]*$/my;
const EMPTY_VALUE = /[ \t]*:(?=[ \t]+#)/y;
/** A real comment has a space after its `#`. */
const NO_SPACE_AFTER_HASH = /^#+(?!spexc-ignore)[^\s#]/;
/** As in "Count the # of tickets". */
const MID_SENTENCE = /\b(?:the|an?|with|by|its|their|your) #|\w # of /;

/** Reports unquoted text that ` #` ends early, since YAML takes the rest of the line for a comment. */
export function reportCutText(root: YamlNode, keys: TextKeys, report: Report): void {
  const visit = (node: YamlNode, key: YamlScalar | undefined, isData: boolean): void => {
    if (node.kind === "list") for (const item of node.items) visit(item, key, isData);
    else if (node.kind === "map") {
      const holdsData = isData || keys.data.test(key?.text ?? "");
      for (const entry of node.entries) visit(entry.node, entry.key, holdsData);
    } else if (key && node.style === "PLAIN" && (isData || keys.text.test(key.text)))
      check(node, key, report);
  };
  visit(root, undefined, false);
}

function check({ span, text, value }: YamlScalar, key: YamlScalar, report: Report): void {
  const { file } = span;
  const matchAt = (pattern: RegExp, offset: number): string[] => {
    pattern.lastIndex = offset;
    return pattern.exec(file.text) ?? [];
  };
  const [colon] = text === "" ? matchAt(EMPTY_VALUE, key.span.end) : [];
  if (colon === undefined && typeof value !== "string") return;
  const end = colon === undefined ? span.end : key.span.end + colon.length;
  const [, gap = "", comment] = matchAt(COMMENT, end);
  if (comment === undefined) return;
  const start = end + gap.length;
  const isOnNextLine = gap.includes("\n");
  // On a line of its own, it continues the text only if it is indented as the text would be.
  if (isOnNextLine && file.positionAt(start).column <= file.positionAt(key.span.start).column) return;
  const aroundHash = `${/\w*$/.exec(text.slice(-8))?.[0]}${gap}${comment.slice(0, 5).replace(/(?<=. +)#.*/, "")}`;
  if (!NO_SPACE_AFTER_HASH.test(comment) && !MID_SENTENCE.test(aroundHash)) return;
  report(
    "text-cut-by-comment",
    file.span(text === "" ? start : span.start, start + comment.length),
    "YAML takes ` #` for the start of a comment, so the rest of this line is left out.",
    {
      help: "Put quotes around the text. If it is a comment, put a space after the `#`.",
      replacement: JSON.stringify(text === "" ? comment : text + (isOnNextLine ? " " : gap) + comment),
    },
  );
}
