const SHAPES = {
  work: ["[", "]"],
  module: ["[[", "]]"],
  choice: ["{", "}"],
  loop: ["{{", "}}"],
  end: ["([", "])"],
  person: ["[/", "/]"],
} as const;

export type Shape = keyof typeof SHAPES;

const MAX_LABEL_LENGTH = 48;

/** Everything but plain words becomes an entity, so that no label can be read as Mermaid or HTML. */
function escape(label: string): string {
  const points = Array.from(label.trim().replace(/\s+/g, " "));
  const brief =
    points.length > MAX_LABEL_LENGTH ? `${points.slice(0, MAX_LABEL_LENGTH - 1).join("")}…` : points.join("");
  return brief.replace(/[^\p{L}\p{N} _.,:=/…-]/gu, (char) => `#${char.codePointAt(0)};`) || " ";
}

export function nodeText(id: string, shape: Shape, label: string, saved?: string): string {
  return `${id}${SHAPES[shape][0]}"${escape(label)}${saved ? ` → ${escape(saved)}` : ""}"${SHAPES[shape][1]}`;
}

export function subgraph(id: string, title: string, lines: readonly string[]): string[] {
  return [`  subgraph ${id}["${escape(title)}"]`, ...lines.map((line) => `    ${line}`), "  end"];
}

export function labelled(label: string | undefined | null): string {
  return typeof label === "string" ? `|"${escape(label)}"|` : "";
}
