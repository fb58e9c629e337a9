import type { Report } from "../diagnostics/diagnostic.js";
import { findSecrets } from "../diagnostics/secrets.js";
import type { SourceFile } from "../syntax/source.js";
import type { Subject } from "./analysis.js";

/** No key is written in a file that is meant to be committed, and whose text is copied into its bundle. */
export function checkSecrets({ workflow: { file }, report }: Subject): void {
  reportSecrets(file, "Read it from the environment as `${NAME}`", report);
}

export function reportSecrets(file: SourceFile, remedy: string, report: Report): void {
  for (const [start, end] of findSecrets(file.text)) {
    report("secret-in-source", file.span(start, end), "This looks like a secret.", {
      help: `${remedy}, and revoke it if it was ever committed.`,
    });
  }
}
