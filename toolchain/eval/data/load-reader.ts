import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import * as z from "zod/mini";
import { NODE_BUNDLE } from "../../../compiler/6-emit/bundle/esbuild-options.js";
import { messageOf, problemsWith } from "../../../runtime/core/index.js";
import { UsageError } from "../../../runtime/hosts/exit.js";
import type { Reader, ScoreFunction } from "../reader.js";

const text = z.string().check(z.minLength(1));
const texts = z.array(text).check(z.minLength(1));
const flag = z.optional(z.boolean());
const fileName = z.string().check(z.regex(/^\w[\w.-]*$/));
const amount = z.optional(z.number().check(z.gte(0)));
const expected = z.optional(z.json());

/** Nothing checks a reader's types as it is loaded. */
const ITEM = z.strictObject({
  id: z.optional(text),
  inputs: z.record(z.string(), z.json()),
  image: z.optional(text),
  scratch: z.optional(fileName),
  scorer: z.discriminatedUnion("kind", [
    z.strictObject({ kind: z.literal("exact"), expected: z.json(), ignoreCase: flag, untyped: flag }),
    z.strictObject({ kind: z.literal("choice"), expected: text }),
    z.strictObject({ kind: z.literal("boxed"), expected: z.union([text, texts]) }),
    z.strictObject({ kind: z.literal("numeric"), expected: z.number(), absolute: amount, relative: amount }),
    z.strictObject({
      kind: z.literal("fields"),
      expected: z.json(),
      ignoreCase: flag,
      absolute: amount,
      relative: amount,
    }),
    z.strictObject({
      kind: z.literal("function"),
      score: z.custom((given) => typeof given === "function", "expected a function"),
      expected,
    }),
    z.strictObject({
      kind: z.literal("judge"),
      rubrics: texts,
      scale: z.optional(z.int()),
      expected,
    }),
    z.strictObject({
      kind: z.literal("command"),
      command: text,
      files: z.optional(z.record(fileName, z.string())),
      expected,
    }),
  ]),
});

/** A reader is the user's own code, and runs in this process. */
export async function loadReader(path: string): Promise<Reader> {
  const reader = await loadModule<Reader>("reader", path, "read");
  const { read } = reader;
  return {
    ...reader,
    read(row) {
      const item = read(row);
      const problems = item === undefined ? "" : problemsWith(ITEM, item);
      if (problems) throw new Error(`${path} gave an item that cannot be used: ${problems}`);
      return item;
    },
  };
}

export async function loadScorer(path: string): Promise<ScoreFunction> {
  return (await loadModule<{ score: ScoreFunction }>("scorer", path, "score")).score;
}

async function loadModule<Module>(noun: string, path: string, name: string & keyof Module): Promise<Module> {
  const module = await importTypeScript<Module>(path).catch((error: unknown) => {
    throw new UsageError(`cannot load the ${noun} ${path}: ${messageOf(error)}`);
  });
  if (typeof module[name] === "function") return module;
  throw new UsageError(`the ${noun} ${path} must export a function called ${name}`);
}

async function importTypeScript<Module>(path: string): Promise<Module> {
  const url = JSON.stringify(pathToFileURL(path).href);
  const { outputFiles } = await build({
    ...NODE_BUNDLE,
    entryPoints: [resolve(path)],
    minify: false,
    define: { "import.meta.url": url },
    banner: { js: `const require = process.getBuiltinModule("node:module").createRequire(${url});` },
  });
  return await import(
    `data:text/javascript;base64,${Buffer.from(outputFiles[0]?.contents ?? []).toString("base64")}`
  );
}
