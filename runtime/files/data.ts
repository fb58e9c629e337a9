import { isMap, type ValueMap } from "../core/index.js";
import { DataValues, type Fail, type IsText } from "./data-values.js";
import { mistakeAt, readText } from "./text.js";
import { UsageError } from "./usage-error.js";
import { readYaml } from "./yaml.js";

export type { IsText };
export type { Route } from "./yaml-stream.js";

// Version 1.2 holds all of JSON. Keys are read as written, so that the step id `1.10` is not `1.1`.
const OPTIONS = { stringKeys: true, uniqueKeys: false, resolveKnownTags: false, keepSourceTokens: true };

export function readMap(path: string, isText: IsText): ValueMap {
  const text = readText(path);
  const fail: Fail = (offset, { message, help }) => {
    throw mistakeAt(path, text, offset, help ? `${message} ${help}` : message);
  };
  const values = new DataValues(isText, fail);
  const { document, flaw } = readYaml(text, OPTIONS, {
    longText: (offset, value) => values.longTexts.set(offset, value),
    part({ of, route }, part) {
      if (part.flaw) fail(part.flaw.start, part.flaw);
      values.addPart(of, part.document?.contents ?? null, route);
    },
  });
  if (flaw) fail(flaw.start, flaw);
  const value = values.read(document?.contents ?? null, []).value ?? {};
  if (!isMap(value)) throw new UsageError(`${path} must hold a map of names to values`);
  return value;
}
