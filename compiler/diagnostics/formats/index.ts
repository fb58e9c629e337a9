import type { Diagnostic } from "../diagnostic.js";
import { findSecrets, maskSecrets } from "../secrets.js";
import { formatGithub } from "./github.js";
import { formatJson } from "./json.js";
import type { FormatOptions } from "./place.js";
import { formatPretty } from "./pretty.js";
import { formatSarif } from "./sarif.js";

export const FORMATS = ["pretty", "json", "github", "sarif"] as const;
export type Format = (typeof FORMATS)[number];

const FORMATTERS = { pretty: formatPretty, json: formatJson, github: formatGithub, sarif: formatSarif };

/** Some secrets are known only by the key before them. */
const MAX_LABEL_LENGTH = 30;

export function formatDiagnostics(
  diagnostics: readonly Diagnostic[],
  format: Format,
  options: FormatOptions,
): string {
  return FORMATTERS[format](diagnostics.map(withoutSecrets), options);
}

/** A masked replacement would corrupt the file, so one that holds a secret is left out. */
function withoutSecrets(diagnostic: Diagnostic): Diagnostic {
  const { span, message, help, replacement } = diagnostic;
  const label = span.file.text.slice(Math.max(0, span.start - MAX_LABEL_LENGTH), span.start);
  return {
    ...diagnostic,
    message: maskSecrets(message),
    help: help && maskSecrets(help),
    replacement: findSecrets(label + (replacement ?? "")).length > 0 ? undefined : replacement,
  };
}
