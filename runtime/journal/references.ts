/** The placeholders that replace a variable's value. */

import { createHmac, scryptSync } from "node:crypto";
import { obtain, type Value } from "../core/index.js";
import { mapTexts } from "./search.js";

export const FILLABLE = /<([\w.-]+)#([\da-f]{12})>/g;
const WITH_DIGEST = new RegExp(`${FILLABLE.source}|@([\\w.-]+):[\\da-f]{12}@`, "g");

const SCRYPT = { N: 2 ** 12 };
const MAX_REMEMBERED = 10_000;
const remembered = new Map<string, string>();

/** What models and people see. It is never filled in. */
export function reference(name: string): string {
  return `\${${name}}`;
}

/** A mask that says which value it hid. In a command it gets quotes, and no character of it is escaped. */
export function fillable(name: string, digest: string): string {
  return `<${name}#${digest}>`;
}

/** Replaces a value in a hash, and an unset variable in an offline run. In a command it is a plain word. */
export function placeholder(name: string, digest: string = "0".repeat(12)): string {
  return `@${name}:${digest}@`;
}

/** Salted with the run's id, which a replay inherits. A value that could be guessed gets a hash that is slow to compute. */
export function digestOf(runId: string, name: string, value: string): string {
  const salt = `${runId} ${name}`;
  if (/[A-Za-z\d]{32}/.test(value))
    return createHmac("sha256", salt).update(value).digest("hex").slice(0, 12);
  if (remembered.size > MAX_REMEMBERED) remembered.clear();
  return obtain(remembered, `${salt} ${value}`, () => scryptSync(value, salt, 6, SCRYPT).toString("hex"));
}

/** For models and people. Neither ever sees a digest, so no reply or answer can ask for a secret. */
export function withoutDigests<T extends Value>(value: T): T {
  return mapTexts(value, (text) =>
    text.replace(WITH_DIGEST, (_, masked?: string, __?: string, unset?: string) =>
      reference(masked ?? unset ?? ""),
    ),
  );
}
