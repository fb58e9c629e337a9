import type { SourceFile } from "../1-parse/source.js";
import type { Report } from "./diagnostic.js";

/** Keys with a distinctive format, so that prose never matches. */
const SECRET = new RegExp(
  [
    /sk-(?=[\w-]*\d)[\w-]{20,}/, // OpenAI, Anthropic, DeepSeek, OpenRouter
    /AIza[\w-]{35}/, // Google
    /(?:AKIA|ASIA)[A-Z\d]{16}/, // AWS
    /gh[pousr]_[A-Za-z\d]{36,}|github_pat_\w{40,}/,
    /xox[abprs]-[\w-]{20,}/, // Slack
    /hf_[A-Za-z\d]{30,}/,
    /fc-[\da-f]{32}/, // Firecrawl
    /gsk_[A-Za-z\d]{40,}/, // Groq
  ]
    .map(({ source }) => `\\b(?:${source})`)
    .concat(/-----BEGIN [A-Z ]*PRIVATE KEY-----/.source)
    .join("|"),
  "g",
);

/** The value of a key such as `api_key`, or the password of a URL, if it looks generated. */
const LABELLED =
  /(?:(?:api_?key|secret|password|_token)["']?: *["']?|authorization["']?: *["']?(?:bearer|basic) |:\/\/[^\s:/@]+:(?=[^\s@]+@))((?=[\w+/=-]*\d)(?=[\w+/=-]*[a-z])[\w+/=-]{16,})/dgi;

/** Where in a text the secrets are. */
export function findSecrets(text: string): [start: number, end: number][] {
  const shaped = Array.from(text.matchAll(SECRET), ({ 0: secret, index }): [number, number] => [
    index,
    index + secret.length,
  ]);
  const labelled = [...text.matchAll(LABELLED)].flatMap(({ indices }) => (indices?.[1] ? [indices[1]] : []));
  return [...shaped, ...labelled.filter(([start]) => !shaped.some(([other]) => other === start))];
}

/** Keeps a report from copying a secret into a CI log. */
export function maskSecrets(text: string): string {
  return findSecrets(text).reduce(
    (masked, [start, end]) => masked.slice(0, start + 3) + "*".repeat(end - start - 3) + masked.slice(end),
    text,
  );
}

export function reportSecrets(file: SourceFile, remedy: string, report: Report): void {
  for (const [start, end] of findSecrets(file.text)) {
    report("secret-in-source", file.span(start, end), "This looks like a secret.", {
      help: `${remedy}, and revoke it if it was ever committed.`,
    });
  }
}
