import { namesCredential } from "../../../runtime/journal/credentials.js";
import { partsOf, type Expression } from "../../3-ir/expression.js";
import type { ToolStep } from "../../3-ir/steps/tool.js";
import type { Origins } from "./origins.js";

const CREDENTIAL_KEY = /(?:auth|authorization|api[-_]?key|subscription-key|-token|secret|cookie)$/i;

/** The values in these maps whose keys are those of credentials, such as the header `Authorization`. */
export function credentialsIn(expressions: readonly Expression[]): Expression[] {
  return partsOf(expressions)
    .flatMap((part) => (part.kind === "map" ? part.entries : []))
    .filter(
      ({ key }) => key.kind === "literal" && typeof key.value === "string" && CREDENTIAL_KEY.test(key.value),
    )
    .map(({ value }) => value);
}

/** What a step of the built-in `http_request` is seen to send as a credential. */
export function credentialsSentBy(
  { tool, type, arguments: given }: ToolStep,
  originsOf: Origins,
): Expression[] {
  if (tool.name !== "http_request" || type?.schema) return [];
  const valuesOf = (...names: string[]): Expression[] =>
    given.flatMap(({ name, value }) => (names.includes(name) ? value : []));
  const all = partsOf(originsOf(given.map(({ value }) => value)));
  return [
    ...credentialsIn(originsOf(valuesOf("headers", "query"))),
    ...valuesOf("basic_auth"),
    ...all.filter((part) => part.kind === "env" && namesCredential(part.name)),
  ];
}
