import { reportSecrets } from "../../diagnostics/secrets.js";
import type { Subject } from "./subject.js";

/** No key is written in a file that is meant to be committed, and whose text is copied into its bundle. */
export function checkSecrets({ workflow: { file }, report }: Subject): void {
  reportSecrets(file, "Read it from the environment as `${NAME}`", report);
}
