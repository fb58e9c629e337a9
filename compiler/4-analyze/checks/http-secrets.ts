import { partsOf, unwrapped, type Expression } from "../../3-ir/expression.js";
import { stepsIn } from "../../3-ir/walk.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { credentialsSentBy } from "../analyses/http-credentials.js";
import { originsIn } from "../analyses/origins.js";
import type { Analysis } from "../index.js";

/** Stands for a part of a URL that the program computes. */
const COMPUTED = "\0";
/** A variable of the environment is outlined as `host`. */
const FIXED_HOST = /^[^\0]*$|^(?:https?:\/\/|(?=host))[^\0/?#]+[/?#]/i;

/** A credential goes only to a host that the author wrote, or that the environment names. */
export function checkHttpSecrets({ program }: Analysis, report: Report): void {
  const originsOf = originsIn(program);
  for (const step of program.workflows.flatMap(({ body }) => stepsIn(body))) {
    if (step.kind !== "tool") continue;
    const [credential] = credentialsSentBy(step, originsOf);
    const url = step.arguments.find(({ name }) => name === "url")?.value;
    const hasBase = step.arguments.some(({ name }) => name === "base_url");
    if (credential && url && !hasBase && !FIXED_HOST.test(outlineOf(url)))
      report("secret-unscoped", url.span, "This request has a credential, and its host is computed.", {
        related: [{ span: credential.span, message: "whoever decides the host gets this" }],
        help: "Add `base_url` with the service's address. A URL that is not below it is then refused.",
      });
  }
}

function outlineOf(written: Expression): string {
  const expression = unwrapped(written);
  if (expression.kind === "literal") return typeof expression.value === "string" ? expression.value : "";
  if (expression.kind === "text")
    return expression.parts.map((part) => (typeof part === "string" ? part : outlineOf(part))).join("");
  const isSetting = partsOf([expression]).every(({ kind }) => kind !== "read");
  return isSetting ? "host" : COMPUTED;
}
