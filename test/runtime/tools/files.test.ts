import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, symlinkSync, truncateSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseMounts } from "../../../runtime/sandbox/mounts.js";
import { needs } from "../../support/processes.js";
import { project } from "../../support/project.js";
import { toolbox } from "../../support/toolbox.js";
import { until } from "../../support/waiting.js";

test("files are written, read, listed, moved and removed", async (context) => {
  const { value, error, read } = toolbox(context);
  expect(await value("fs_write", { path: "a/b/é.txt", content: "hé" })).toEqual({
    path: "/workspace/a/b/é.txt",
    size: 3,
  });
  await value("fs_write", { path: "/workspace/a/b/é.txt", content: "!", append: true });
  expect(await value("fs_read", { path: "a/./b/../b/é.txt" })).toEqual({
    path: "/workspace/a/b/é.txt",
    text: "hé!",
  });
  expect(await value("fs_read", { path: "a/b/é.txt", max_bytes: 2 })).toMatchObject({ text: "h" });

  expect(await value("fs_mkdir", { path: "a/b" })).toEqual({ path: "/workspace/a/b" });
  expect(await error("fs_mkdir", { path: "x/y", parents: false })).toBe(
    "/workspace/x/y: no such file or directory",
  );
  await value("fs_write", { path: "a/c", content: "/wA=", mode: "base64" });
  expect(await value("fs_read", { path: "a/c", as_base64: true })).toEqual({
    path: "/workspace/a/c",
    data_base64: "/wA=",
  });
  expect((await value("fs_list", { path: "a" })).entries).toEqual([
    { name: "b", is_dir: true, size: 0 },
    { name: "c", is_dir: false, size: 2 },
  ]);

  expect(await error("fs_move", { src: "a/b/é.txt", dst: "a/c" })).toBe("/workspace/a/c exists already");
  await value("fs_move", { src: "a/b/é.txt", dst: "a/c", overwrite: true });
  expect(await value("fs_move", { src: "a/c", dst: "new/d" })).toEqual({
    src: "/workspace/a/c",
    dst: "/workspace/new/d",
  });
  expect(read("new/d")).toBe("hé!");
  expect(await error("fs_remove", { path: "a" })).toBe("/workspace/a: directory not empty");
  await value("fs_remove", { path: "a", recursive: true });
  expect((await value("fs_list", { path: "." })).entries.map(({ name }) => name)).toEqual(["new"]);
});

test("exact text is replaced, and `$&` stays text", async (context) => {
  const { value, error, read } = toolbox(context, { f: "a a b" });
  expect(await error("string_replace", { path: "f", old_string: "a", new_string: "x" })).toMatch(
    "occurs 2 times",
  );
  expect(await error("patch_text", { file_path: "f", old_text: "z", new_text: "x" })).toMatch("is not in f");
  await value("patch_text", { file_path: "f", old_text: "a", new_text: "$&$&a" });
  expect(
    await value("string_replace", { path: "f", old_string: "a", new_string: "$1", replace_all: true }),
  ).toEqual({ path: "/workspace/f", replacements: 2 });
  expect(read("f")).toBe("$&$&$1 $1 b");
});

test("an edit keeps a file's byte order mark and line endings, and refuses another encoding", async (context) => {
  const files = {
    windows: "\uFEFFone\r\ntwo\r\n",
    mixed: "one\r\ntwo\nthree\r\n",
    latin: Buffer.from("café", "latin1"),
  };
  const { value, error, read } = toolbox(context, files);
  await value("string_replace", { path: "windows", old_string: "one\ntwo", new_string: "1\n2" });
  await value("string_replace", { path: "mixed", old_string: "two", new_string: "2" });
  expect([read("windows"), read("mixed")]).toEqual(["\uFEFF1\r\n2\r\n", "one\r\n2\nthree\r\n"]);
  expect(await error("string_replace", { path: "latin", old_string: "c", new_string: "C" })).toMatch(
    "not UTF-8",
  );
});

test("what cannot be read or written is refused with the reason", async (context) => {
  const { error, value, folder } = toolbox(context, { big: "", "dir/f": "" });
  truncateSync(folder.path("workspace/big"), 2 ** 31);
  execFileSync("mkfifo", [folder.path("workspace/pipe")]);
  symlinkSync("loop", folder.path("workspace/loop"));
  expect(await error("fs_read", { path: "none" })).toBe("/workspace/none: no such file or directory");
  expect(await error("fs_read", { path: "dir" })).toBe("/workspace/dir is a folder, not a file");
  expect(await error("fs_read", { path: "pipe" })).toBe("/workspace/pipe is not a file");
  expect(await error("fs_read", { path: "loop" })).toMatch("loop of links");
  expect(await error("fs_read", { path: "big" })).toMatch("Set max_bytes");
  expect((await value("fs_read", { path: "big", max_bytes: 3 })).text).toHaveLength(3);
  expect(await error("fs_write", { path: "f", content: "not base64!", mode: "base64" })).toMatch(
    "not valid base64",
  );
  expect(await error("fs_remove", { path: "/workspace", recursive: true })).toMatch(
    "cannot be moved, replaced or removed",
  );
});

describe("confinement", () => {
  const everyUse = (path) => [
    ["fs_read", { path }],
    ["fs_write", { path, content: "lost" }],
    ["fs_mkdir", { path }],
    ["fs_list", { path }],
    ["fs_remove", { path, recursive: true }],
    ["fs_move", { src: path, dst: "taken" }],
    ["fs_move", { src: "own", dst: path, overwrite: true }],
    ["string_replace", { path, old_string: "S", new_string: "lost" }],
    ["patch_text", { file_path: path, old_text: "S", new_text: "lost" }],
    ["view_file", { file_path: path }],
    ["search_file", { file_path: path, query: "S" }],
    ["search_dir", { directory: path, query: "S" }],
    ["find_file", { directory: path, query: "*" }],
    ["edit", { file_path: path, start_line: 1, end_line: 1, new_content: "lost" }],
    ["apply_patch", { patch_path: path }],
    ["memory", { action: "clear", memory_file: path }],
  ];

  function besideSecret(context) {
    const box = toolbox(context, { own: "own", "sub/f": "inner" });
    const link = (target, name) => symlinkSync(target, box.folder.path(`workspace/${name}`));
    box.folder.write("outside/secret", "SECRET");
    link("../outside", "up");
    link(box.folder.path("outside"), "absolute");
    link(box.folder.path("outside/secret"), "file");
    link("../outside/new", "dangling");
    link("/workspace/sub", "inner");
    const expectUntouched = () => {
      expect(readdirSync(box.folder.path("outside"))).toEqual(["secret"]);
      expect(box.folder.read("outside/secret")).toBe("SECRET");
    };
    return { ...box, expectUntouched };
  }

  test("no tool leaves by `..`, an absolute path or a link", async (context) => {
    const { error, folder, expectUntouched } = besideSecret(context);
    const paths = [
      "../outside/secret",
      "sub/../../outside",
      "/workspace/../outside/secret",
      "/workspace-2/f",
      "up/secret",
      "absolute/secret",
      "up/new/f",
      folder.path("outside/secret"),
    ];
    for (const [name, given] of paths.flatMap(everyUse))
      expect(await error(name, given), name).toMatch("is outside the workspace");
    for (const [name, given] of ["file", "dangling", "up"].flatMap(everyUse))
      if (!/fs_(re)?move/.test(name))
        expect(await error(name, given), name).toMatch("is outside the workspace");
    expectUntouched();
  });

  test("a link is removed without its target, a search does not follow it, and one that stays inside works", async (context) => {
    const { value, expectUntouched } = besideSecret(context);
    expect((await value("search_dir", { directory: ".", query: "SECRET" })).result).toBe(
      "No line matches SECRET",
    );
    expect(await value("fs_read", { path: "inner/f" })).toEqual({ path: "/workspace/sub/f", text: "inner" });
    await value("fs_move", { src: "absolute", dst: "sub/link" });
    for (const path of ["up", "file", "sub"]) await value("fs_remove", { path, recursive: true });
    expectUntouched();
  });

  test("no path of any shape reads or writes outside", async (context) => {
    const { call, expectUntouched } = besideSecret(context);
    const part = fc.constantFrom(
      "..",
      ".",
      "",
      "workspace",
      "outside",
      "secret",
      "sub",
      "up",
      "inner",
      "absolute",
      "file",
      "none",
    );
    const property = fc.asyncProperty(fc.array(part, { maxLength: 6 }), async (parts) => {
      const path = parts.join("/");
      expect(JSON.stringify(await call("fs_read", { path }))).not.toMatch(/SECRET|spexc-test/);
      await call("fs_write", { path, content: "lost" });
      expectUntouched();
    });
    await fc.assert(property, { seed: 5, numRuns: 400 });
  });

  test("nor while code in the sandbox swaps a folder for a link", async (context) => {
    needs(context, "bwrap");
    const { call, folder, expectUntouched } = besideSecret(context);
    const code = [
      "import ctypes, os",
      "swap = ctypes.CDLL(None).renameat2",
      "open('begun', 'w')",
      "while not os.path.exists('stop'): swap(-100, b'sub', -100, b'up', 2)",
    ].join("\n");
    const swapping = call("execute_python_code", { code, timeout: 500 });
    await until(() => existsSync(folder.path("workspace/begun")));
    const outcomes = new Set();
    for (let round = 0; round < 500 || (outcomes.size < 2 && round < 20_000); round += 1) {
      expect(JSON.stringify(await call("fs_read", { path: "sub/secret" }))).not.toContain("SECRET");
      outcomes.add("error" in (await call("fs_write", { path: "sub/planted", content: "" })));
    }
    folder.write("workspace/stop", "");
    await swapping;
    expect(outcomes.size).toBe(2);
    expectUntouched();
  });
});

describe("mounts", () => {
  function mounted(context, ...written) {
    const user = project(context, { "data/a.txt": "A", "data/.env": "KEY", "one.txt": "one" });
    const options = { mounts: parseMounts(written.map(user.path)), secrets: [user.path("data/.env")] };
    return { ...toolbox(context, {}, options), user };
  }

  test("are read-only, and hide the run's secrets", async (context) => {
    const { value, error } = mounted(context, "data", "one.txt:renamed");
    expect((await value("fs_list", { path: "." })).entries).toEqual([
      { name: "data", is_dir: true, size: 0 },
      { name: "renamed", is_dir: false, size: 3 },
    ]);
    expect((await value("search_dir", { directory: ".", query: "" })).result).toBe(
      "/workspace/data/a.txt:1: A\n/workspace/renamed:1: one",
    );
    expect(await error("fs_write", { path: "data/a.txt", content: "" })).toBe(
      "/workspace/data/a.txt is mounted read-only",
    );
    expect(await error("fs_move", { src: "data/a.txt", dst: "a.txt" })).toMatch("read-only");
    expect(await error("fs_read", { path: "data/.env" })).toMatch("tools cannot reach it");
    expect(await error("fs_read", { path: "data/../one.txt" })).toMatch("no such file");
  });

  test("can be written with :rw, but never removed", async (context) => {
    const { value, error, user } = mounted(context, "data:rw");
    await value("fs_write", { path: "data/new/b.txt", content: "B" });
    expect(await error("fs_remove", { path: "data", recursive: true })).toMatch(
      "cannot be moved, replaced or removed",
    );
    expect(await error("fs_write", { path: "data/.env", content: "" })).toMatch("tools cannot reach it");
    expect(["new/b.txt", ".env"].map((name) => readFileSync(user.path(`data/${name}`), "utf8"))).toEqual([
      "B",
      "KEY",
    ]);
  });

  test("take a file that is moved in from the workspace, and give one back", async (context) => {
    const { value, read, user } = mounted(context, "data:rw");
    await value("fs_move", { src: "data/a.txt", dst: "a.txt" });
    expect(read("a.txt")).toBe("A");
    await value("fs_move", { src: "a.txt", dst: "data/b.txt" });
    expect(user.read("data/b.txt")).toBe("A");
  });

  test("are refused if they are missing, clash or have a path for a name", (context) => {
    const { path } = project(context, { "a/x": "", "b/x": "" });
    expect(() => parseMounts([path("none")])).toThrow("there is no file or folder");
    expect(() => parseMounts([path("a/x"), path("b/x")])).toThrow("/workspace/x is taken");
    expect(() => parseMounts([path("a:../up")])).toThrow("not a plain name");
    expect(parseMounts([path("a:/workspace/code:rw")])).toEqual([
      { source: path("a"), name: "code", isWritable: true },
    ]);
  });
});
