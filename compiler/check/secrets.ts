import { findSecrets } from "../diagnostics/secrets.js";
import type { Subject } from "./analysis.js";

/** No key is written in a file that is meant to be committed, and whose text is copied into its bundle. */
export function checkSecrets({ workflow: { file }, report }: Subject): void {
  for (const [start, end] of findSecrets(file.text)) {
    report("secret-in-source", file.span(start, end), "This looks like a secret.", {
      help: "Read it from the environment as `${NAME}`, and revoke it if it was ever committed.",
    });
  }
}
