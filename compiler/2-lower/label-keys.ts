import { names, optional } from "../1-parse/schema.js";
import { scalarsIn, type YamlNode, type YamlScalar } from "../1-parse/yaml.js";
import { LABEL_KEY_NAMES, LABEL_KEYS, type LabelDeclaration, type LabelKey } from "../3-ir/trust.js";
import type { Report } from "../diagnostics/diagnostic.js";
import { suggest } from "../diagnostics/suggest.js";

export const LABEL_FIELDS = {
  untrusted: optional(names, "The inputs, events, tools and MCP servers whose text a third party wrote."),
  trusted: optional(names, "Those whose text no third party wrote, although they are untrusted by default."),
  private: optional(names, "The inputs and tools whose text is not for third parties."),
  public: optional(names, "The tools and MCP servers whose results anyone may see."),
} satisfies Record<LabelKey, unknown>;

/** What a name under one of those keys stands for. A server's name stands for each of its tools. */
export type Labelled = Pick<LabelDeclaration, "of" | "name">;

export interface LabelScope {
  /** Nothing if the name is unknown. */
  find(item: YamlScalar): readonly Labelled[] | undefined;
  candidates(): readonly string[];
  /** What the names can be, as in "input, tool or MCP server". */
  readonly noun: string;
}

export function lowerLabelKeys(
  fields: { readonly [Key in LabelKey]?: YamlNode },
  scope: LabelScope,
  report: Report,
): LabelDeclaration[] {
  const written = LABEL_KEY_NAMES.flatMap((key) =>
    scalarsIn(fields[key]).map((item) => {
      const found = scope.find(item);
      const { text, span } = item;
      if (!found)
        report(
          "source-unknown",
          span,
          `There is no ${scope.noun} \`${text}\`.`,
          suggest(text, scope.candidates()),
        );
      return { text, span, key, declarations: (found ?? []).map((each) => ({ ...each, key, span })) };
    }),
  );
  const all = written.flatMap(({ declarations }) => declarations);
  for (const { text, span, key, declarations } of written) {
    const { label, holds } = LABEL_KEYS[key];
    const other = all.find(
      (each) =>
        !holds &&
        each.key === label &&
        declarations.length > 0 &&
        declarations.every(({ of, name }) => of === each.of && name === each.name),
    );
    if (other) {
      report("value-invalid", span, `\`${text}\` cannot be both \`${other.key}\` and \`${key}\`.`, {
        help: "To label only some of a server's tools, list those by name.",
        related: [{ span: other.span, message: `listed under \`${other.key}\`` }],
      });
    }
  }
  return all;
}
