import { secretsIn } from "../../journal/credentials.js";
import { spellingsOf } from "../../journal/search.js";
import type { Secrets } from "../../journal/secrets.js";

/** Cuts a text that is still being written where a secret begins, or may be beginning. */
export function beforeSecrets(secrets: Secrets): (text: string) => string {
  let spellings: string[] | undefined;
  return (text) => {
    spellings ??= secrets.names
      .flatMap((name) => secretsIn(name, secrets.env[name] ?? "", secrets.keys.has(name)))
      .flatMap(spellingsOf);
    return text.slice(0, Math.min(text.length, ...spellings.map((each) => startOf(each, text))));
  };
}

function startOf(secret: string, text: string): number {
  const whole = text.indexOf(secret);
  if (whole >= 0) return whole;
  let start = Math.max(text.length - secret.length, 0);
  while (!secret.startsWith(text.slice(start))) start += 1;
  return start;
}
