import { diffArrays } from "diff";
import { isScalar, Scalar } from "yaml";
import { locate } from "../../compiler/1-parse/scalar-text.js";
import { SourceFile } from "../../compiler/1-parse/source.js";
import { isBlockScalar, type Change, type Document, type Path } from "./document.js";
import { putValue } from "./maps.js";
import { styleOf, tailOf } from "./style.js";

/** Candidate changes that write a string, starting with the one that best preserves its formatting. */
export function* setText(document: Document, path: Path, value: string): Generator<Change> {
  const [old, style] = [document.at(path), styleOf(document)];
  // Empty text has quotes because it must, so they are no style to keep.
  if (isScalar(old) && typeof old.value === "string" && old.value !== "") {
    yield* reworded(document, old, value);
    if (isBlockScalar(old) ? value.trim() !== "" : !value.includes("\n"))
      yield* putValue(document, path, tailOf(Object.assign(new Scalar(value), { type: old.type }), style));
  }
  yield* putValue(document, path, tailOf(value, style));
  yield* putValue(document, path, ` ${JSON.stringify(value)}`);
}

/** Changes only the words that differ, so the others keep their escapes, and the lines their breaks. */
function* reworded(document: Document, old: Scalar.Parsed, value: string): Generator<Change> {
  const { source: text, type: style = "PLAIN", range } = old;
  const source = document.text.slice(range[0], range[1]);
  const margin = /\n( *)[^ \n]/.exec(source)?.[1];
  const [before, after] = [text.trimEnd(), value.trimEnd()];
  const hasSameEnds =
    /^\S/.test(before) && /^\S/.test(after) && text.slice(before.length) === value.slice(after.length);
  if (!hasSameEnds || (margin === undefined && after.includes("\n") && !before.includes("\n"))) return;

  const span = new SourceFile("", document.text).span(range[0], range[1]);
  const located = locate({ kind: "scalar", span, text, value: text, style });
  const placeOf = (index: number): number =>
    /[^ \t\n]/.test(text[index - 1] ?? " ")
      ? located.spanOf(index - 1, index).end
      : located.spanOf(index, index).start;
  let [at, insert] = [0, ""];
  for (const part of diffArrays(tokensOf(before), tokensOf(after))) {
    const end = part.added ? at : at + part.value.join("").length;
    if (part.added) insert += encoded(part.value.join(""), style, margin ?? "");
    else if (!part.removed) insert += document.text.slice(placeOf(at), placeOf(end));
    at = end;
  }
  yield { from: placeOf(0), to: placeOf(before.length), insert };
}

function tokensOf(text: string): string[] {
  return text.match(/[ \t\n]+|[^ \t\n]+/g) ?? [];
}

function encoded(text: string, style: Scalar.Type, margin: string): string {
  if (style === "QUOTE_DOUBLE") return JSON.stringify(text).slice(1, -1);
  // Outside a literal block, a single line break reads as a space.
  const broken = text.replace(
    /\n+/g,
    (breaks) => `${breaks}${style === "BLOCK_LITERAL" ? "" : "\n"}${margin}`,
  );
  return style === "QUOTE_SINGLE" ? broken.replaceAll("'", "''") : broken;
}
