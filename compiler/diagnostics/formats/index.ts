import type { Diagnostic } from "../diagnostic.js";
import { maskSecrets } from "../secrets.js";
import { formatGithub } from "./github.js";
import { formatJson } from "./json.js";
import type { FormatOptions } from "./place.js";
import { formatPretty } from "./pretty.js";
import { formatSarif } from "./sarif.js";

export const FORMATS = ["pretty", "json", "github", "sarif"] as const;
export type Format = (typeof FORMATS)[number];

const FORMATTERS = { pretty: formatPretty, json: formatJson, github: formatGithub, sarif: formatSarif };

export function formatDiagnostics(
  diagnostics: readonly Diagnostic[],
  format: Format,
  options: FormatOptions,
): string {
  return FORMATTERS[format](
    diagnostics.map((each) => ({ ...each, message: maskSecrets(each.message) })),
    options,
  );
}
