/**
 * Finds the secrets in what a run recorded. Its journal lacks those of its own environment, but an input or a tool's
 * result can hold others, and what is saved goes into a repository.
 */

import { isUtf8 } from "node:buffer";
import { entriesOf, isList, isMap, type Value } from "../../runtime/core/index.js";
import type { Env } from "../../runtime/files/env.js";
import { UsageError } from "../../runtime/hosts/exit.js";
import { namesCredential, secretsIn } from "../../runtime/journal/credentials.js";
import { withoutDigests } from "../../runtime/journal/references.js";
import { mapTexts } from "../../runtime/journal/search.js";
import { Secrets } from "../../runtime/journal/secrets.js";

const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)/g;
const AUTHORIZATION = /(?<=\b(?:Bearer|Basic) )(?=[a-z]*[^a-z\s])[\w.~+/=-]{16,}/g;
const REFERENCE = /\$\{[\w.-]+\}/g;

export class Masking {
  /** The placeholders that it has put in. */
  readonly used = new Set<string>();
  private readonly secrets: Secrets;

  /** `values` and `files` are all that is to be saved, so that a secret found in one is masked in each. */
  constructor(env: Env, values: readonly Value[], files: Iterable<Buffer>) {
    const known = new Secrets(env);
    const texts = [...files].filter((bytes) => isUtf8(bytes)).map(String);
    const found = new Set([...values, ...texts].flatMap((value) => secretsOf(withoutDigests(value), "")));
    const others = [...found]
      .filter((secret) => known.mask(secret).replace(REFERENCE, "").trim() !== "")
      .map((secret, index) => [`SECRET_${index + 1}`, secret] as const);
    this.secrets = new Secrets(
      { ...env, ...Object.fromEntries(others) },
      others.map(([name]) => name),
    );
  }

  value<T extends Value>(value: T): T {
    return mapTexts(withoutDigests(value), (text) => this.text(text));
  }

  file(name: string, bytes: Buffer): Buffer {
    if (isUtf8(bytes) && !bytes.includes(0) && !/\.pdf$/i.test(name))
      return Buffer.from(this.text(String(bytes)));
    if (!this.secrets.areIn(bytes.toString("latin1"))) return bytes;
    throw new UsageError(`${name} holds a secret, and is no plain text in which it could be masked`);
  }

  private text(text: string): string {
    const masked = this.secrets.mask(text);
    for (const name of masked.match(REFERENCE) ?? []) if (!text.includes(name)) this.used.add(name);
    return masked;
  }
}

/** What stands under a name such as `password`, and what has the form of a key wherever it stands. */
function secretsOf(value: Value, name: string): string[] {
  if (isList(value)) return value.flatMap((item) => secretsOf(item, name));
  if (isMap(value)) return entriesOf(value).flatMap(([key, item]) => secretsOf(item, String(key)));
  if (typeof value !== "string") return [];
  if (namesCredential(name)) return secretsIn(name, value, true);
  // As an id, a word is not taken for a secret only because it looks random.
  const inText = (text: string): string[] => secretsIn("ID", text, false);
  const words = [/[\s"'`<>(),;\\]+/, /[^\w.-]+/].flatMap((gap) => value.split(gap));
  return [
    ...(value.match(PRIVATE_KEY) ?? []),
    ...(value.match(AUTHORIZATION) ?? []),
    ...inText(value).filter((secret) => secret !== value.trim()),
    ...[...new Set(words)].flatMap((word) => inText(word.replace(/\.+$/, ""))),
  ].map((secret) => secret.replace(/\.+$/, ""));
}
