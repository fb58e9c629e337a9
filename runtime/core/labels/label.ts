import type { Value } from "../values/value.js";

/** What a value of a run was made from. Labels are not journaled: a resumed run computes them again. */
export interface Label {
  /** The first source of each kind, in words, such as "the input `ticket`". */
  readonly untrusted?: string;
  readonly private?: string;
  /** A text that no model of this run wrote, in which an address may stand. */
  readonly source?: SourceText;
  readonly parts?: readonly Label[];
}

export interface SourceText {
  readonly value: Value;
  readonly isTrusted: boolean;
  /** For a tool's result: the call's arguments, which the result may repeat. */
  readonly given?: Value;
}

export const NO_LABEL: Label = {};

export function joinLabels(...labels: readonly Label[]): Label {
  const parts = [...new Set(labels)].filter((each) => each !== NO_LABEL);
  if (parts.length < 2) return parts[0] ?? NO_LABEL;
  return {
    untrusted: parts.find((each) => each.untrusted)?.untrusted,
    private: parts.find((each) => each.private)?.private,
    parts,
  };
}

/** The label of enums, truth values and numbers that were chosen from a text. */
export function asVerdict(label: Label): Label {
  return { ...label, untrusted: undefined };
}

export function sourcesOf(label: Label): SourceText[] {
  const found = new Set([label]);
  for (const { parts = [] } of found) for (const part of parts) found.add(part);
  return [...found].flatMap(({ source }) => source ?? []);
}
