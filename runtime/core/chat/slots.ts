import { show } from "../values/print.js";
import { isList, isMap, lookUp, valuesOf, type Value } from "../values/value.js";

/** What a model writes for a value that it has not found. */
const PLACEHOLDERS = [
  /^(?:n\/?a|n\.a|none|null|nil|nan|undefined|unknown|unspecified|unavailable|unset|missing|empty|blank|tb[acd])$/,
  /^(?:none|not(?: yet)?) (?:provided|specified|given|available|applicable|mentioned|stated|known|set|found)(?: yet| by (?:the )?user)?$/,
  /^(?:no (?:value|data|information|answer)|not sure|unsure|to be (?:determined|confirmed|decided))$/,
  /^(?:no(?: \w+){1,3}|(?:\w+ ){1,3}not) (?:provided|specified|given|mentioned|stated)$/,
  /^(?:string|yyyy-mm-dd|hh:mm|<[\p{L} ]+>)$/u,
  /^(?:未知|未提供|无|不明|desconocido|inconnu|unbekannt|[-–—?.… ]*)$/,
];

/**
 * The args that a model found in a message. A placeholder, such as `N/A`, counts only if the user wrote it.
 * If it is given for several args, it replaces no earlier answer.
 */
export function filledSlots(
  args: readonly string[],
  data: Value | undefined,
  message: string,
  isSet: (arg: string) => boolean,
): [arg: string, value: Value][] {
  const values = args.map((arg): [string, Value] => [arg, isMap(data) ? (lookUp(data, arg) ?? null) : null]);
  const messageWords = ` ${wordsOf(message)} `;
  const isInMessage = (value: Value): boolean =>
    typeof value === "string" && wordsOf(value) !== "" && messageWords.includes(` ${wordsOf(value)} `);
  const quoted = values.filter(([arg, value]) => isPlaceholder(value, arg) && isInMessage(value));
  return values.filter(([arg, value]) =>
    isPlaceholder(value, arg) ? isInMessage(value) && (quoted.length === 1 || !isSet(arg)) : true,
  );
}

function isPlaceholder(value: Value, arg: string): boolean {
  if (isList(value)) return value.every((item) => isPlaceholder(item, arg));
  if (isMap(value)) return valuesOf(value).every((item) => isPlaceholder(item, arg));
  const text = show(value).trim().toLowerCase().replaceAll("_", " ");
  const bare = text.replace(/^[<[({"']{1,2}|[>\])}"'.]{1,2}$/g, "");
  return (
    PLACEHOLDERS.some((pattern) => pattern.test(bare) || pattern.test(text)) ||
    (bare !== text && bare === arg.toLowerCase().replaceAll("_", " "))
  );
}

function wordsOf(text: string): string {
  return (
    text
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join(" ") ?? ""
  );
}
