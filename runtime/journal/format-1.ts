/** spexc 0.1.0 guessed keys from their names, wrote each as a mark with no digest, and hashed text with the marks in it. */

import { literally } from "../core/index.js";
import type { Env } from "../files/env.js";

const KEY_NAME = /(?:^|_)(?:(?:API)?KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)(?:_|$)/i;
const URL_WITH_PASSWORD = /^[\w+]+:\/\/[^\s:/@]*:[^\s/@]+@/;

// `JSON.stringify` never spells a dollar sign this way, so no text can forge a mark.
const MARK = "\\u0024";
const MARKED = /\\\\|\\u0024\{(\w+)\}/g;

/** The variables that have marks in this JSON. */
export function markedIn(json: string): string[] {
  return json.includes(MARK) ? [...json.matchAll(MARKED)].flatMap(([, name]) => name ?? []) : [];
}

/** A mark whose variable is not set reads as `${NAME}`. */
export function withMarksFilled(json: string, env: Env): string {
  if (!json.includes(MARK)) return json;
  return json.replace(MARKED, (found, name: string = "") => {
    const value = env[name];
    return value ? inJson(value) : found;
  });
}

/** Returns a function that replaces the values of these variables in JSON with marks. */
export function marking(names: readonly string[], env: Env): (json: string) => string {
  const namesByJson = new Map(
    names
      .flatMap((name) => (env[name] ? [[inJson(env[name]), name] as const] : []))
      .toSorted(([left, a], [right, b]) => right.length - left.length || (a < b ? 1 : -1)),
  );
  if (namesByJson.size === 0) return (json) => json;
  // Escapes are matched so that they are stepped over whole.
  const pattern = new RegExp(
    [...[...namesByJson.keys()].map(literally), /\\(?:u.{4}|.)/.source].join("|"),
    "g",
  );
  return (json) =>
    json.replace(pattern, (found) => {
      const name = namesByJson.get(found);
      return name === undefined ? found : `${MARK}{${name}}`;
    });
}

/** The variables that 0.1.0 would have taken for keys. */
export function formerKeysIn(env: Env, keys: readonly string[] = []): string[] {
  return Object.entries(env).flatMap(([name, value = ""]) => {
    const label = keys.includes(name) ? "API_KEY" : name;
    const isLongEnough = value.length >= (/API_?KEY$/i.test(label) ? 8 : 12);
    const isKey = KEY_NAME.test(label) && isLongEnough && /[a-z]/i.test(value) && !/^[/~.]|\s\S/.test(value);
    return /^\w+$/.test(label) && (isKey || URL_WITH_PASSWORD.test(value)) ? [name] : [];
  });
}

function inJson(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}
