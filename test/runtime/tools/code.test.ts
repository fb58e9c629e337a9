import { spawnSync } from "node:child_process";
import { chmodSync, readdirSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { toolbox } from "../../support/toolbox.js";

const REPOSITORY = {
  "src/app.py": "import os\n\ndef main():\n    print('Hello (you)')\n\nmain()\n",
  "src/deep/util.py": "def hello():\r\n    pass\r\n",
  "notes.md": "hello\n",
  "logo.png": Buffer.from("\0hello"),
  "node_modules/x/hello.py": "hello",
};

describe("navigation", () => {
  const open = (context, files = REPOSITORY) => {
    const box = toolbox(context, files);
    return { ...box, result: async (name, given) => (await box.value(name, given)).result };
  };

  test("a search continues past what the user may not read, and names it", async (context) => {
    const { result, folder } = open(context, { "locked/a": "hit", private: "hit", z: "hit" });
    const search = () => result("search_dir", { directory: ".", query: "hit" });
    await search();
    chmodSync(folder.dir, 0o755);
    for (const name of ["locked", "private"]) chmodSync(folder.path(`workspace/${name}`), 0);
    // Root may read anything.
    const user = process.geteuid();
    process.seteuid(user || 65534);
    const found = await search().finally(() => process.seteuid(user));
    chmodSync(folder.path("workspace/locked"), 0o700);
    expect(found.split("\n")).toEqual([
      "/workspace/z:1: hit",
      "Not searched: /workspace/locked: permission denied",
      "Not searched: /workspace/private: permission denied",
    ]);
  });

  test("find_file takes a wildcard or a regular expression", async (context) => {
    const { result } = open(context);
    expect(await result("find_file", { directory: ".", query: "*.py" })).toBe(
      "/workspace/src/app.py\n/workspace/src/deep/util.py",
    );
    expect(await result("find_file", { directory: ".", query: "src/*.py" })).toBe("/workspace/src/app.py");
    expect(await result("find_file", { directory: "src", query: "^u.*y$", regex: true })).toBe(
      "/workspace/src/deep/util.py",
    );
    expect(await result("find_file", { directory: ".", query: "*.rs" })).toBe("No file matches *.rs");
  });

  test("search_file gives lines with their context", async (context) => {
    const { result } = open(context);
    expect(await result("search_file", { file_path: "src/app.py", query: "(you)" })).toBe(
      "4:     print('Hello (you)')",
    );
    expect(
      await result("search_file", {
        file_path: "src/app.py",
        query: "^(import|main)",
        regex: true,
        context_lines: 1,
      }),
    ).toBe("1: import os\n2- \n5- \n6: main()");
  });

  test("search_dir searches text files, and says when there is more", async (context) => {
    const { result } = open(context);
    const search = async (rest) =>
      (await result("search_dir", { directory: ".", query: "hello", ...rest })).split("\n");
    expect(await search({})).toEqual([
      "/workspace/notes.md:1: hello",
      "/workspace/src/app.py:4:     print('Hello (you)')",
      "/workspace/src/deep/util.py:1: def hello():",
    ]);
    expect(await search({ case_sensitive: true, file_pattern: "*.py" })).toEqual([
      "/workspace/src/deep/util.py:1: def hello():",
    ]);
    expect(await search({ max_results: 1 })).toEqual([
      "/workspace/notes.md:1: hello",
      "There are more; raise max_results to see them",
    ]);
  });

  test("a pattern that is wrong, or would match for hours, is an error", async (context) => {
    const { error } = open(context, { f: `${"a".repeat(60)}!` });
    expect(await error("search_file", { file_path: "f", query: "(", regex: true })).toMatch(
      "Invalid regular expression",
    );
    expect(await error("search_file", { file_path: "f", query: "(a+)+$", regex: true })).toMatch(
      "Write a simpler one",
    );
  });

  test("view_file numbers an excerpt", async (context) => {
    const { result, error } = open(context);
    expect(
      await result("view_file", {
        file_path: "src/app.py",
        start_line: 3,
        num_lines: 2,
        highlight_query: "print",
      }),
    ).toBe("Lines 3 to 4 of 6\n3: def main():\n4>     print('Hello (you)')");
    expect(await error("view_file", { file_path: "src/app.py", start_line: 7 })).toBe(
      "src/app.py has the lines 1 to 6",
    );
  });

  test.for([
    ["a\nb\nc\n", 2, 2, "x\ny", "a\nx\ny\nc\n"],
    ["a\nb\nc", 3, 3, "x\n", "a\nb\nx"],
    ["a\r\nb\r\n", 2, 1, "x", "a\r\nx\r\nb\r\n"],
    ["a\nb\n", 1, 2, "", ""],
    ["", 1, 0, "x", "x\n"],
  ])("edit of %j, lines %i to %i", async ([before, start_line, end_line, new_content, after], context) => {
    const { value, error, read } = open(context, { f: before });
    expect(await error("edit", { file_path: "f", start_line, end_line: 9, new_content })).toMatch(
      "is not a range",
    );
    await value("edit", { file_path: "f", start_line, end_line, new_content });
    expect(read("f")).toBe(after);
  });
});

describe("apply_patch", () => {
  const CODE = "def area(width, height):\n    total = width + height\n    return total\n";
  const FIXED = CODE.replace("+", "*");
  const FIX =
    "--- a/f.py\n+++ b/f.py\n@@ -9,9 +9,9 @@\n def area(width, height):\n-    total = width + height\n+    total = width * height\n";
  const apply = { patch_path: "p" };

  test("applies a diff whose numbers are wrong, keeps a backup, and does not apply it twice", async (context) => {
    const { value, error, read } = toolbox(context, { "f.py": CODE, "f.py.bak": "the user's", p: FIX });
    await value("apply_patch", { ...apply, dry_run: true });
    expect(read("f.py")).toBe(CODE);
    expect(await value("apply_patch", apply)).toEqual({
      patches_applied: 1,
      files_modified: ["/workspace/f.py"],
      details: ["/workspace/f.py: hunk 1 at line 1"],
    });
    expect(["f.py", "f.py.bak", "f.py.bak2"].map(read)).toEqual([FIXED, "the user's", CODE]);
    expect(await error("apply_patch", apply)).toBe("/workspace/f.py: hunk 1 is applied already");
  });

  test("matches loosely, down to the threshold, and keeps the file's own context", async (context) => {
    const { value, error, read } = toolbox(context, {
      "f.py": CODE,
      p: FIX.replace("area(width, height)", "area(widht,height)"),
    });
    expect(await error("apply_patch", { ...apply, threshold: 0.95 })).toMatch("matches no lines");
    expect((await value("apply_patch", apply)).details).toEqual([
      "/workspace/f.py: hunk 1 at line 1, 87% alike",
    ]);
    expect(read("f.py")).toBe(FIXED);
  });

  test("reads the format with `*** Update File:`", async (context) => {
    const p = [
      "*** Begin Patch",
      "*** Add File: new/a.txt\n+hello",
      "*** Update File: two.py\n*** Move to: moved.py\n@@ def b():\n-    pass\n+    return 2",
      "*** Delete File: old.txt",
      "*** End Patch",
    ].join("\n");
    const { value, read, folder } = toolbox(context, {
      "two.py": "def a():\n    pass\ndef b():\n    pass\n",
      "old.txt": "",
      p,
    });
    await value("apply_patch", { ...apply, backup: false });
    expect(readdirSync(folder.path("workspace"))).toEqual(["moved.py", "new", "p"]);
    expect(["moved.py", "new/a.txt"].map(read)).toEqual([
      "def a():\n    pass\ndef b():\n    return 2\n",
      "hello\n",
    ]);
  });

  test.for([
    ["--- a/g\n+++ b/g\n@@ -1 +1 @@\n-unrelated\n+new\n", "matches no lines"],
    ["--- a/g\n+++ b/g\n@@\n-same\n+new\n", "fits at both line 1 and line 2"],
    ["--- /dev/null\n+++ b/g\n@@ -0,0 +1 @@\n+new\n", "/workspace/g exists already"],
    ["--- /dev/null\n+++ b/../outside\n@@ -0,0 +1 @@\n+new\n", "outside the workspace"],
    ["--- a/g\n+++ /dev/null\n@@ -1 +0,0 @@\n-same\n", "would lose lines"],
    ["a line with no sign\n", "line 7 of the patch"],
  ])("changes no file if a later part is wrong: %j", async ([wrong, message], context) => {
    const { error, read } = toolbox(context, { "f.py": CODE, g: "same\nsame\n", p: FIX + wrong });
    expect(await error("apply_patch", apply)).toMatch(message);
    expect(read("f.py")).toBe(CODE);
  });

  test("turns any file into any other by what `diff -u` wrote", async (context) => {
    const { value, read, folder } = toolbox(context);
    const line = fc.constantFrom("a", "b", " a", "", "-- x", "++ y", "@@ z");
    const file = fc
      .tuple(fc.array(line, { maxLength: 14 }), fc.constantFrom("", "\n"))
      .map(([lines, end]) => lines.join("\n") + end);
    const property = fc.asyncProperty(file, file, fc.constantFrom(0, 1, 3), async (before, after, lines) => {
      fc.pre(before !== after);
      folder.write("workspace/f", before);
      const args = [`-U${lines}`, "--label", "a/f", "--label", "b/f", folder.path("workspace/f"), "-"];
      folder.write("workspace/p", spawnSync("diff", args, { input: after, encoding: "utf8" }).stdout);
      await value("apply_patch", { ...apply, backup: false });
      expect(read("f")).toBe(after);
    });
    await fc.assert(property, { seed: 5, numRuns: 300 });
  });
});

describe("memory", () => {
  const open = (context, files = {}) => {
    const box = toolbox(context, files);
    const memory = async (action, rest = {}) =>
      (await box.value("memory", { action, memory_file: "m/notes.json", ...rest })).result;
    return { ...box, memory };
  };

  test("stores, finds, counts and clears notes", async (context) => {
    const { memory, error } = open(context);
    expect(await memory("search", { query: "x" })).toBe("No notes found");
    await memory("store", { key: "__proto__", content: "old" });
    await memory("store", { key: "b", content: "😀".repeat(201), tags: "URLs, web" });
    await memory("store", { key: "__proto__", content: "two urls" });
    expect(await memory("get", { key: "b" })).toBe("😀".repeat(201));
    expect(await memory("search", { query: "urls" })).toBe(
      `__proto__ []: two urls\nb [URLs, web]: ${"😀".repeat(200)}...`,
    );
    expect(await memory("recent", { limit: 1 })).toBe(
      "__proto__ []: two urls\n1 more; raise limit to see them",
    );
    expect(await memory("stats")).toBe("Notes: 2\nTags: URLs, web");
    await memory("clear");
    expect(await error("memory", { action: "get", memory_file: "m/notes.json", key: "b" })).toBe(
      "no note has the key b",
    );
  });

  test("loses no note to parallel branches", async (context) => {
    const { memory } = open(context);
    await Promise.all(
      Array.from({ length: 100 }, (_, index) => memory("store", { key: `k${index}`, content: "c" })),
    );
    expect(await memory("stats")).toMatch("Notes: 100");
  });

  test("never overwrites a file that holds something else", async (context) => {
    const { memory, read } = open(context, { "m/notes.json": '{"report": 1}' });
    await expect(memory("clear")).rejects.toThrow("is not a memory file");
    expect(read("m/notes.json")).toBe('{"report": 1}');
  });
});
