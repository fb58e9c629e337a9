// The licences of the libraries that are bundled into dist/.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { CORE, ROOT } from "./settings.mjs";

/** These reach dist/ in other ways: as the price table, as a copied file, and inside ts-morph. */
const UNLISTED = ["@pydantic/genai-prices", "elkjs", "typescript"].map((name) => `node_modules/${name}`);
const HEADING = "spexc bundles code or data of these packages. `node build.mjs` writes this file.";

/** A bundle has the terms of the MIT licence once, with zod in the core. Each other package keeps its copyright lines. */
const [MIT_TEXT] = /Permission[^]*/.exec(readFileSync(join(ROOT, "node_modules/zod/LICENSE"), "utf8"));
const MIT_TERMS = new RegExp(`${MIT_TEXT.match(/\w+/g).join("\\W+")}\\.`, "g");
const SAME_TERMS = "The terms of the MIT licence apply, as this bundle prints them for zod.";

/** The folders of the packages that every build so far has taken code from. */
export const bundled = new Set();

/** Runs esbuild. With `carriesNotices`, each output starts with its licences, which then follow it into a user's bundle. */
export async function buildWithNotices({ carriesNotices, ...options }) {
  const result = await build({ ...options, metafile: true });
  for (const [path, output] of Object.entries(result.metafile.outputs)) {
    const folders = packagesIn(output);
    for (const folder of folders) bundled.add(folder);
    if (!carriesNotices) continue;
    const comments = noticesOf(folders)
      .map((notice) => (path === CORE ? notice : notice.replace(MIT_TERMS, SAME_TERMS)))
      .map((notice) => `/*! ${notice.replaceAll("*/", "* /").replace(/^ +/gm, "")} */\n`);
    writeFileSync(path, comments.join("") + asAscii(readFileSync(path, "utf8")));
  }
  return result;
}

/** esbuild escapes all but regular expressions. One such character makes Node decode the whole bundle the slow way. */
function asAscii(code) {
  return code.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function packagesIn({ inputs }) {
  return Object.entries(inputs).flatMap(([path, { bytesInOutput }]) =>
    bytesInOutput > 0 ? (/^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []) : [],
  );
}

export function writeNotices(folders) {
  const parts = [HEADING, ...noticesOf([...folders, ...UNLISTED])];
  writeFileSync("THIRD-PARTY-NOTICES", `${parts.join(`\n\n${"-".repeat(80)}\n\n`)}\n`);
}

/** Packages with the same text share one notice. */
function noticesOf(folders) {
  const namesByText = new Map();
  for (const folder of new Set(folders.toSorted())) {
    const { name, license, author } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
    const texts = readdirSync(folder)
      .filter((file) => /^(licen[cs]e|notice)/i.test(file))
      .toSorted()
      .map((file) =>
        readFileSync(`${folder}/${file}`, "utf8")
          .replace(/[ \t]*\r?\n/g, "\n")
          .trim(),
      );
    const text = texts.join("\n\n") || `${license} licence${author ? `, by ${author.name ?? author}` : ""}.`;
    namesByText.set(text, new Set(namesByText.get(text)).add(name));
  }
  return [...namesByText].map(([text, names]) => `${[...names].join(", ")}\n\n${text}`);
}
