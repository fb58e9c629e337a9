/** Finds the part of a reply in which it states its answer. */

/** "This answer is plausible" and "the other answers are wrong" are remarks, and state none. */
const ANSWER_PHRASE =
  /(?<!\b(?:this|that|these|other|remaining|wrong|incorrect) )\banswers?\b[*_ ]*(?:(?:is|are|would be)\b[*_ ]*:?|:|=)(?:[*_\s]|\$\$|\\\[)*/gi;

/** A box and then "or". A fraction before its own decimal is left alone. */
const ALTERNATIVE = /\\boxed\{([^{}/]+)\}[\s$,]*(?:or|\\text\{\s*or\s*\})[\s$]*$/;

/** What is in the last `\boxed{}`. One that is offered beside another, with "or", comes with it. */
export function boxedIn(text: string): string | undefined {
  return lastBox(text)?.text;
}

/** The last `\boxed{}`, and the rest of the line after the last "answer is" or "answer:". The later one comes first. */
export function statementsIn(text: string): string[] {
  const box = lastBox(text);
  const phrase = [...text.matchAll(ANSWER_PHRASE)].at(-1);
  if (!phrase) return box ? [box.text] : [];
  const [line = ""] = text.slice(phrase.index + phrase[0].length).split("\n", 1);
  if (!box) return [line];
  return box.end <= phrase.index ? [line, box.text] : [box.text, line];
}

function lastBox(text: string): { text: string; end: number } | undefined {
  const opening = [...text.matchAll(/\\(?:boxed|fbox)\s*\{/g)].at(-1);
  if (!opening) return undefined;
  const start = opening.index + opening[0].length;
  let depth = 1;
  for (const { 0: brace, index } of text.slice(start).matchAll(/\\.|[{}]/g)) {
    if (brace === "{") depth += 1;
    else if (brace === "}" && (depth -= 1) === 0) {
      const [, other = ""] =
        ALTERNATIVE.exec(text.slice(Math.max(0, opening.index - 200), opening.index)) ?? [];
      const last = text.slice(start, start + index);
      return { text: other && other !== last ? `${other} or ${last}` : last, end: start + index };
    }
  }
  return undefined;
}

/** Without the LaTeX and Markdown that change only how it looks. */
export function undecorated(text: string): string {
  return text
    .replace(/\\(?:text(?:bf|it|rm)?|math(?:rm|bf)|mbox)\s*\{([^{}]*)\}/g, "$1")
    .replace(/\\(?:left|right|displaystyle)(?![a-z])|\\[,;:!()[\]$]|\$|\*\*/g, "")
    .replace(/\\ |~/g, " ")
    .replace(/\\[dt]frac/g, "\\frac")
    .replace(/\^\s*\{?\\circ\}?|°/g, "")
    .replaceAll("{,}", ",")
    .replace(/[−–]/g, "-")
    .trim();
}
