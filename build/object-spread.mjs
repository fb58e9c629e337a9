// In Node 20, a literal such as `{ ...a, b }` gets a new hidden class each time that it runs. That makes it 25 times
// slower than `{ ...[], ...a, b }`, which means the same, and slows all code that reads the object.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { ts } from "ts-morph";
import { ROOT } from "./settings.mjs";

const STARTS_WITH_SPREAD = /\{\s*\.\.\./;

/** Puts an empty spread before the first of each such literal. */
export function withEmptySpreads(source) {
  if (!STARTS_WITH_SPREAD.test(source)) return source;
  const places = [];
  const visit = (node) => {
    const properties = ts.isObjectLiteralExpression(node) ? node.properties : [];
    if (properties.length > 1 && ts.isSpreadAssignment(properties[0])) places.push(properties.pos);
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile("source.ts", source, ts.ScriptTarget.Latest));
  return [0, ...places].map((start, index) => source.slice(start, places[index])).join("...[],");
}

export const emptySpreads = {
  name: "empty-spreads",
  setup: (build) =>
    build.onLoad({ filter: /\.ts$/ }, async ({ path }) =>
      path.startsWith(join(ROOT, "node_modules"))
        ? undefined
        : { contents: withEmptySpreads(await readFile(path, "utf8")), loader: "ts" },
    ),
};
