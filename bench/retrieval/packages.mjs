// The descriptions of Debian 12's packages, which their maintainers wrote. They are downloaded, and none is kept here.

import { execFileSync } from "node:child_process";

const DESCRIPTIONS = "http://deb.debian.org/debian/dists/bookworm/main/i18n/Translation-en.xz";
const SHORTEST = 300;

/** A fixed sample, with one package of each family that shares an opening or a summary. */
export function samplePackages(count) {
  const options = { maxBuffer: 2 ** 28 };
  const input = execFileSync("curl", ["--fail", "--silent", "--location", DESCRIPTIONS], options);
  const text = execFileSync("xz", ["--decompress"], { ...options, input }).toString();
  const seen = new Set();
  const isNew = (key) => !seen.has(key) && seen.add(key);
  return [...text.matchAll(/^Package: (.*)\nDescription-md5: (.*)\nDescription-en: (.*)\n((?: .*\n)+)/gm)]
    .map(([, name, md5, summary, body]) => ({ name, md5, summary, body: body.replace(/^ \.?/gm, "") }))
    .filter(({ summary, body }) => body.length >= SHORTEST && isNew(body.slice(0, 80)) && isNew(summary))
    .toSorted((one, other) => (one.md5 < other.md5 ? -1 : 1))
    .slice(0, count);
}
