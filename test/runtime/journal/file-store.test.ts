import {
  appendFileSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { FileStore } from "../../../runtime/journal/file-store.js";
import { fetchFiles, saveFiles } from "../../../runtime/journal/versions.js";
import { memoryStore } from "../../support/memory-store.js";
import { project } from "../../support/project.js";

const rows = (count) => Array.from({ length: count }, (_, index) => `row ${index} of the table\n`).join("");

/** One file, and the store of its versions. */
function history(context) {
  const dir = realpathSync(project(context).dir);
  const [path, blobs] = [join(dir, "file"), join(dir, "files")];
  const self = {
    dir,
    path,
    blobs,
    store: new FileStore(dir),
    id: undefined,
    keep(content?) {
      if (content !== undefined) writeFileSync(path, content);
      return (self.id = self.store.keep(path, self.id));
    },
    read(id) {
      rmSync(join(dir, "out"), { force: true });
      new FileStore(dir).copyOut(id, join(dir, "out"), 0o644);
      return readFileSync(join(dir, "out"));
    },
    bytes: () => readdirSync(blobs).reduce((sum, name) => sum + statSync(join(blobs, name)).size, 0),
  };
  return self;
}

test("appends take space in proportion to what they add, and no version needs a long chain", (context) => {
  const file = history(context);
  for (let count = 0; count < 400; count += 1) {
    appendFileSync(file.path, `${count} ${"x".repeat(1000)}\n`);
    file.keep();
  }
  expect(file.bytes()).toBeLessThan(4.5 * statSync(file.path).size);
  expect(readdirSync(file.blobs).filter((name) => !name.endsWith(".delta")).length).toBeGreaterThan(5);
  expect(file.read(file.id).equals(readFileSync(file.path))).toBe(true);
});

test.for([
  ["distinct rows", rows(40_000)],
  ["one repeated byte", "\0".repeat(900_000)],
  ["repeated rows", `${"x".repeat(1000)}\n`.repeat(900)],
])("small edits at both ends and in the middle of a large file store little: %s", ([, text], context) => {
  const file = history(context);
  file.keep(text);
  for (let count = 1; count <= 10; count += 1) {
    const middle = count * 70_001;
    text = `${count}${text.slice(0, middle)}changed${text.slice(middle + 3, -5)}end`;
    file.keep(text);
  }
  expect(file.bytes() - text.length).toBeLessThan(10 * 4096);
  expect(String(file.read(file.id)) === text).toBe(true);
});

test("every version reads back, after any edits", (context) => {
  const place = fc.double({ min: 0, max: 1, noNaN: true });
  const edit = fc.tuple(place, fc.constantFrom(0, 1, 300, 30_000), place, fc.constantFrom(0, 1, 700, 20_000));
  const property = fc.property(fc.array(edit, { minLength: 8, maxLength: 16 }), (edits) => {
    const file = history(context);
    let text = rows(4000);
    const versions = new Map([[file.keep(text), text]]);
    for (const [where, removed, from, copied] of edits) {
      const [at, start] = [where, from].map((share) => Math.round(share * text.length));
      text = text.slice(0, at) + text.slice(start, start + copied) + text.slice(at + removed);
      versions.set(file.keep(text), text);
    }
    for (const [id, content] of versions) expect(String(file.read(id)) === content).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});

test.for(["", ".delta"])(
  "a damaged blob is noticed, and no later version rests on it: id%s",
  (suffix, context) => {
    const file = history(context);
    const ids = ["", "a", "ab"].map((end) => file.keep(rows(2000) + end));
    truncateSync(join(file.blobs, ids[suffix ? 1 : 0] + suffix), 20);
    file.store = new FileStore(file.dir);
    expect(file.store.has(file.id)).toBe(false);
    file.keep(`${rows(2000)}abc`);
    expect(String(file.read(file.id))).toBe(`${rows(2000)}abc`);
  },
);

test("a version goes to another store and back with all that it rests on", async (context) => {
  const [file, store] = [history(context), memoryStore()];
  for (const start of ["", "a", "ab"]) file.keep(start + rows(2000));
  const changes = [["file", `file:${file.id}`]] as const;
  await saveFiles(changes, store, file.dir);
  expect((await store.list(file.blobs)).filter((name) => name.endsWith(".delta"))).toHaveLength(2);
  rmSync(file.blobs, { recursive: true });
  await fetchFiles(changes, store, file.dir);
  expect(String(file.read(file.id))).toBe(`ab${rows(2000)}`);
});
