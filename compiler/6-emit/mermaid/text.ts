export const SHAPES = {
  work: ["[", "]"],
  module: ["[[", "]]"],
  choice: ["{", "}"],
  loop: ["{{", "}}"],
  end: ["([", "])"],
  person: ["[/", "/]"],
} as const;

const MAX_LABEL_LENGTH = 48;

/** Everything but plain words becomes an entity, so that no label can be read as Mermaid or HTML. */
export function escape(label: string): string {
  const points = Array.from(label.trim().replace(/\s+/g, " "));
  const brief =
    points.length > MAX_LABEL_LENGTH ? `${points.slice(0, MAX_LABEL_LENGTH - 1).join("")}…` : points.join("");
  return brief.replace(/[^\p{L}\p{N} _.,:=/…-]/gu, (char) => `#${char.codePointAt(0)};`) || " ";
}

export function labelled(label: string | undefined | null): string {
  return typeof label === "string" ? `|"${escape(label)}"|` : "";
}
