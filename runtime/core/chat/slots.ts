import { show } from "../values/print.js";
import { isList, isMap, lookUp, valuesOf, type Value } from "../values/value.js";
import { json } from "./ask.js";
import type { Agent } from "./definition.js";
import { PROMPTS } from "./prompts.js";
import type { Turn } from "./turn.js";

/** What a model writes for a value that it has not found. */
const PLACEHOLDERS = [
  /^(?:n\/?a|n\.a|none|null|nil|nan|undefined|unknown|unspecified|unavailable|unset|missing|hidden|empty|blank|tb[acd])$/,
  /^(?:none|not(?: yet)?) (?:provided|specified|given|available|applicable|mentioned|stated|known|set|found)(?: yet| by (?:the )?user)?$/,
  /^(?:no (?:value|data|information|answer)|not sure|unsure|to be (?:determined|confirmed|decided))$/,
  /^(?:no(?: \w+){1,3}|(?:\w+ ){1,3}not) (?:provided|specified|given|mentioned|stated)$/,
  /^(?:string|yyyy-mm-dd|hh:mm|<[\p{L} ]+>)$/u,
  /^(?:未知|未提供|无|不明|desconocido|inconnu|unbekannt|[-–—?.… ]*)$/,
];

/**
 * What a model is told about the values of these agents' args. The format of its answer leaves their types open, since a
 * provider that enforced a range would turn a value outside it into one that the user never gave.
 */
export function valueRules({ registry, shared }: Turn, agents: readonly Agent[]): string[] {
  const args = agents.flatMap(({ name, args: names = [] }) =>
    names.map((arg) => ({
      label: `${arg} (of ${name})`,
      schema: registry.typeOf(`${name}.${arg}`)?.jsonSchema,
    })),
  );
  const typed = args.flatMap(({ label, schema }) =>
    schema ? `The schema of ${label}: ${json(schema)}` : [],
  );
  const mayHaveLists = args.some(({ schema }) => !schema || json(schema).includes('"array"'));
  return [
    PROMPTS.values,
    ...(mayHaveLists ? [PROMPTS.lists] : []),
    ...(typed.length > 0 ? [PROMPTS.typed, ...typed] : []),
    ...(typed.length > 0 && shared.now ? [`The date and time are now ${shared.now}.`] : []),
  ];
}

/**
 * The args that a model found in a message. A placeholder, such as `N/A`, counts only if the user wrote it.
 * If it is given for several args, it replaces no earlier answer.
 */
export function filledSlots(
  { registry, scope, text: message }: Turn,
  { name, args = [] }: Agent,
  data: Value | undefined,
): [arg: string, value: Value][] {
  const values = args.map((arg): [string, Value] => [arg, isMap(data) ? (lookUp(data, arg) ?? null) : null]);
  const isSet = (arg: string): boolean => scope.get(`${name}.${arg}`) !== null;
  // The type may name it as a choice, and a list may have lost its last item.
  const isMeant = (arg: string, value: Value): boolean => {
    const { type, enum: choices } = registry.typeOf(`${name}.${arg}`)?.jsonSchema ?? {};
    return isList(choices)
      ? choices.includes(value)
      : (type === "array" || isList(scope.get(`${name}.${arg}`))) && isList(value) && value.length === 0;
  };
  const messageWords = ` ${wordsOf(message)} `;
  const isInMessage = (value: Value): boolean =>
    typeof value === "string" && wordsOf(value) !== "" && messageWords.includes(` ${wordsOf(value)} `);
  const quoted = values.filter(([arg, value]) => isPlaceholder(value, arg) && isInMessage(value));
  return values.filter(([arg, value]) =>
    isPlaceholder(value, arg) && !isMeant(arg, value)
      ? isInMessage(value) && (quoted.length === 1 || !isSet(arg))
      : true,
  );
}

export function isPlaceholder(value: Value, arg: string): boolean {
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
