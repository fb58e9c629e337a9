import manifest from "../../../package.json" with { type: "json" };
import type { Span } from "../../1-parse/source.js";
import { CATALOGUE } from "../catalogue.js";
import type { Diagnostic, Label } from "../diagnostic.js";
import { placeOf, type FormatOptions } from "./place.js";

export function formatSarif(diagnostics: readonly Diagnostic[], { base }: FormatOptions): string {
  const locate = (span: Span): { artifactLocation: object; region: object } => {
    const { file, line, column, endLine, endColumn } = placeOf(span, base);
    return {
      artifactLocation: { uri: file.split("/").map(encodeURIComponent).join("/") },
      region: { startLine: line, startColumn: column, endLine, endColumn },
    };
  };
  const locationOf = ({ message, span }: Label): object => ({
    message: messageOf(message),
    physicalLocation: locate(span),
  });
  const results = diagnostics.map(
    ({ code, severity, message, help, span, related = [], path, replacement }) => {
      const physicalLocation = locate(span);
      const { artifactLocation, region: deletedRegion } = physicalLocation;
      return {
        ruleId: code,
        level: severity,
        message: messageOf(help ? `${message} ${help}` : message),
        locations: [{ physicalLocation }],
        relatedLocations: related.map((label, id) => ({ id, ...locationOf(label) })),
        ...(path && {
          codeFlows: [
            { threadFlows: [{ locations: path.map((label) => ({ location: locationOf(label) })) }] },
          ],
        }),
        ...(replacement !== undefined && {
          fixes: [
            {
              artifactChanges: [
                {
                  artifactLocation,
                  replacements: [{ deletedRegion, insertedContent: { text: replacement } }],
                },
              ],
            },
          ],
        }),
      };
    },
  );
  const rules = Object.entries(CATALOGUE).map(([id, [level, title]]) => ({
    id,
    shortDescription: { text: title },
    fullDescription: { text: `${title}.` },
    help: { text: `${title}. See ${id} in spexc's docs/checks.md for an example.` },
    defaultConfiguration: { level },
  }));
  const run = {
    tool: { driver: { name: "spexc", version: manifest.version, rules } },
    columnKind: "utf16CodeUnits",
    results,
  };
  return `${JSON.stringify({ $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] }, null, 2)}\n`;
}

/** In SARIF's plain text, brackets make links and braces hold arguments. */
function messageOf(text: string): { text: string } {
  return { text: text.replace(/[[\]\\]/g, "\\$&").replace(/[{}]/g, "$&$&") };
}
