import { Secrets } from "../journal/secrets.js";
import type { Env } from "./model.js";

/** Gives a function that removes these variables' secrets from a text. Servers quote keys in their errors. */
export function redactor(env: Env): (text: string) => string {
  return (text) => new Secrets(env).mask(text);
}
