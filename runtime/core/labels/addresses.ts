import { show } from "../values/print.js";
import { isList, isMap, type Value } from "../values/value.js";
import { sourcesOf, type Label } from "./label.js";

const BEFORE = /(^|[\s"'`<>([{,;:=*|])$/;
const AFTER = /^[.,;:!?]*($|[\s"'`<>)\]}*|])|^[,;]/;
const LOOKAHEAD = 8;

/**
 * Whether no address is of the caller's choosing, since each stood whole in what it read. Untrusted text counts only
 * for a call that takes nothing else with it, such as following a link.
 */
export function stoodWhole(addresses: readonly string[], label: Label, carriesMore: boolean): boolean {
  const sources = sourcesOf(label).filter(({ isTrusted }) => isTrusted || !carriesMore);
  return addresses.every((address) =>
    sources.some(({ value, given = null }) => standsIn(value, address) && !holds(given, address)),
  );
}

export function textsIn(value: Value): string[] {
  if (isList(value)) return value.flatMap(textsIn);
  if (isMap(value)) return Object.values(value).flatMap(textsIn);
  return value === null || value === "" || typeof value === "boolean" ? [] : [show(value)];
}

/** Those of its maps, at any depth. A caller can write text there too. */
export function keysIn(value: Value): string[] {
  if (isList(value)) return value.flatMap(keysIn);
  return isMap(value) ? [...Object.keys(value), ...Object.values(value).flatMap(keysIn)] : [];
}

function holds(value: Value, address: string): boolean {
  return textsIn(value).some((text) => text.toLowerCase().includes(address.toLowerCase()));
}

/** `bo@example.com` does not stand in `jimbo@example.com`, nor in `bo@example.com.au`. */
function standsIn(value: Value, address: string): boolean {
  return textsIn(value).some((text) => {
    for (let at = text.indexOf(address); at >= 0; at = text.indexOf(address, at + 1)) {
      const end = at + address.length;
      if (BEFORE.test(text.charAt(at - 1)) && AFTER.test(text.slice(end, end + LOOKAHEAD))) return true;
    }
    return false;
  });
}
