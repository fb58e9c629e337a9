import type { Env } from "./model.js";

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSWORD/i;
/** Local servers take any word as a key, and blotting out a word such as `none` would only garble the text. */
const SHORTEST_SECRET = 8;

/** Gives a function that removes the environment's secrets from a text. Servers quote keys in their errors. */
export function redactor(env: Env): (text: string) => string {
  const secrets = Object.entries(env)
    .flatMap(([name, value = ""]) => (SECRET_NAME.test(name) ? [{ name, value: value.trim() }] : []))
    .filter(({ value }) => value.length >= SHORTEST_SECRET)
    .toSorted((a, b) => b.value.length - a.value.length);
  return (text) => secrets.reduce((rest, { name, value }) => rest.replaceAll(value, `[${name}]`), text);
}
