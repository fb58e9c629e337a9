import { SourceFile, textOf } from "../../1-parse/source.js";
import type { Sources } from "../../1-parse/sources.js";
import type { Range } from "../../1-parse/tokens.js";
import { entriesIn, itemsOf, type YamlNode } from "../../1-parse/yaml.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { findSecrets } from "../../diagnostics/secrets.js";
import { nearest } from "../../diagnostics/suggest.js";

const SECRET_KEY = /(authorization|cookie|token|secret|password|key|webhook)$/i;
const SECRET_NAMES = [
  "api_key",
  "secret",
  "signing_secret",
  "bot_token",
  "verify_token",
  "page_access_token",
  "incoming_webhook",
];
/** A scheme such as `Bearer` may precede the variable. A default would be a secret itself. */
const FROM_ENVIRONMENT = /^(?:[A-Za-z]+ )?\$\{[A-Za-z_]\w*(?::-)?\}$/;
const URL_PASSWORD = /(?<=:\/\/[^\s:/@]{1,100}:)[^\s/@$]+(?=@)/g;

type Secret = Range & { readonly key?: string };

/**
 * Reports the secrets that a configuration contains, and returns the file with them masked. All else is read
 * from that copy, so that neither a bundle nor the excerpt of some other diagnostic can show one.
 */
export function withoutSecrets(path: string, sources: Sources, report: Report): SourceFile | undefined {
  const original = sources.openText(path, (code, { file }, message, details) =>
    report(code, new SourceFile(file.path, "").span(0, 0), message, details),
  );
  if (!original) return undefined;
  const { text } = original;
  let isValid = true;
  const root = sources.parse(path, () => (isValid = false));
  const keyed = [...(root ? secretsUnder(root) : []), ...(isValid ? [] : secretsByLine(text))];
  const shaped = [...findSecrets(text), ...passwordsInUrls(text)].map(([start, end]): Secret => ({
    start,
    end,
  }));
  const secrets = [...keyed, ...shaped].filter(
    (each, index, all) => !all.slice(0, index).some(({ start, end }) => start < each.end && each.start < end),
  );
  const masked = secrets.reduce(
    (result, { start, end }) =>
      result.slice(0, start) + result.slice(start, end).replace(/[^\s"'|>]/g, "x") + result.slice(end),
    text,
  );
  const file = new SourceFile(path, masked);
  for (const { key, start, end } of secrets) {
    const name = key?.toUpperCase().replace(/\W/g, "_") ?? "NAME";
    report(
      "secret-in-config",
      file.span(start, end),
      `${key ? `\`${key}\`` : "A secret"} is written out, and no secret may enter a bundle.`,
      {
        help: `Write \`\${${name}}\` here, and set ${name} where the chatbot runs. Revoke the secret if it was ever committed.`,
      },
    );
  }
  return file;
}

function secretsUnder(node: YamlNode, key?: string): Secret[] {
  if (node.kind === "map")
    return entriesIn(node).flatMap((entry) => secretsUnder(entry.node, entry.key.text));
  if (node.kind === "list") return itemsOf(node).flatMap((item) => secretsUnder(item, key));
  const isSafe = node.value === null || node.text === "" || FROM_ENVIRONMENT.test(node.text);
  const { start } = node.span;
  return key !== undefined && isSecretKey(key) && !isSafe
    ? [{ key, start, end: start + textOf(node.span).trimEnd().length }]
    : [];
}

/** For a file with a mistake in its YAML, whose tree lacks the line that is about to be shown. */
function secretsByLine(text: string): Secret[] {
  return [...text.matchAll(/\b([\w-]{1,40})["']?[ \t]*[:=][ \t]*(?=([^\s].*))/g)].flatMap(
    ({ 0: lead, 1: key = "", 2: value = "", index }) =>
      isSecretKey(key) && !value.includes("${")
        ? [{ key, start: index + lead.length, end: index + lead.length + value.length }]
        : [],
  );
}

function passwordsInUrls(text: string): [number, number][] {
  return Array.from(text.matchAll(URL_PASSWORD), ({ 0: found, index }) => [index, index + found.length]);
}

function isSecretKey(key: string): boolean {
  return SECRET_KEY.test(key) || nearest(key, SECRET_NAMES) !== undefined;
}
