import type { LabelTags } from "../3-ir/trust.js";

/** A tag of a doc comment or docstring, with the rest of its line. */
export interface Tag {
  readonly name: string;
  readonly text: string;
}

/** The labels that a function's tags give it, or what is wrong with them. */
export function readLabelTags(tags: readonly Tag[], parameters: readonly string[]): LabelTags | string {
  const has = (tag: string): boolean => tags.some(({ name }) => name === tag);
  const words = tags
    .filter(({ name }) => name === "sends")
    .flatMap(({ text }) => text.trim().split(/\s*,\s*|\s+/));
  const isNone = words.every((word) => word === "none") && !parameters.includes("none");
  const unknown = isNone ? undefined : words.find((word) => !parameters.includes(word));
  if (unknown !== undefined) {
    const cause = unknown === "" ? "" : `, and there is no parameter \`${unknown}\``;
    return `\`@sends\` takes the parameters that hold an address, or \`none\`${cause}.`;
  }
  return {
    untrusted: has("untrusted"),
    public: has("public"),
    sends: has("sends") ? (isNone ? [] : [...new Set(words)]) : undefined,
  };
}
