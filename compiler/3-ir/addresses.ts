import { isList, isMap, type ToolSpec, type Value } from "../../runtime/core/index.js";
import { BUILT_IN_TOOLS } from "./tools.js";

// A read-only tool reaches a URL that it is given, but only looks a mail address or an account up.
const LOCATION_FORMAT = /^((uri|iri)(-reference)?|url|(idn-)?hostname|ipv[46])$/;
const LOCATION_NAME = /(^|_)(url|uri|link|href|endpoint|host|hostname|domain|webhook)s?$/;
const RECIPIENT_FORMAT = /^(idn-)?email$/;
const RECIPIENT_NAME =
  /^to_|(^|_)(to|cc|bcc|address(es)?|(recipient|receiver|addressee|attendee|invitee|payee|beneficiary|destination|channel|email|phone|iban)s?(_(id|name|number|account)s?)?)$/;

/** The parameters of a function or a server's tool that look like an address, by name or format, or hold a field that does. */
export function guessAddresses({ parameters, readOnly }: ToolSpec): string[] {
  const isNamed = (name: string): boolean => {
    const words = wordsOf(name);
    return LOCATION_NAME.test(words) || (!readOnly && RECIPIENT_NAME.test(words));
  };
  const followed = new Set<string>();
  const holdsAddress = (name: string, schema: Value | undefined): boolean => {
    if (!isMap(schema)) return isNamed(name);
    const { format, type, properties, items, anyOf, oneOf, allOf, $ref } = schema;
    if ("enum" in schema || "const" in schema || type === "boolean" || type === "null") return false;
    if (type === "number" || type === "integer") return false;
    if (
      typeof format === "string" &&
      (LOCATION_FORMAT.test(format) || (!readOnly && RECIPIENT_FORMAT.test(format)))
    )
      return true;
    const inner = [items, anyOf, oneOf, allOf].flatMap((each) => (isList(each) ? each : (each ?? [])));
    if (typeof $ref === "string" && !followed.has($ref)) {
      followed.add($ref);
      inner.push(resolve(parameters, $ref));
    }
    if (inner.length > 0 ? inner.some((each) => holdsAddress(name, each)) : isNamed(name)) return true;
    return fieldsOf(properties).some(([field, each]) => holdsAddress(field, each));
  };
  return fieldsOf(parameters["properties"]).flatMap(([name, schema]) => {
    followed.clear();
    return holdsAddress(name, schema) ? name : [];
  });
}

/**
 * A guard on `to` is meant to limit where a call sends, and says nothing of `cc`. These are the addresses that it leaves open.
 * A guard that tests no address, such as one on an amount, is the author's choice for the whole call.
 * The addresses of a built-in tool, such as `url` and `base_url`, together name one place.
 */
export function untestedAddresses(
  tool: string,
  addresses: readonly string[],
  tested: readonly string[],
): string[] {
  const untested = addresses.filter((name) => !tested.includes(name));
  return untested.length < addresses.length && !BUILT_IN_TOOLS.includes(tool) ? untested : [];
}

/** In snake case, however they were joined. */
export function wordsOf(text: string): string {
  return text
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replace(/\W+/g, "_")
    .toLowerCase();
}

function fieldsOf(properties: Value | undefined): [string, Value][] {
  return isMap(properties) ? Object.entries(properties) : [];
}

function resolve(root: Value, reference: string): Value {
  return reference
    .split("/")
    .slice(1)
    .reduce((schema: Value, key) => (isMap(schema) ? (schema[key] ?? null) : null), root);
}
