import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { afterEach, expect, test, vi } from "vitest";
import { isSpecialOnWindows, renameOver } from "../../../runtime/files/portable.js";
import { commandLine } from "../../../runtime/hosts/display.js";
import { safeName } from "../../../runtime/hosts/run-folders.js";
import { Paths } from "../../../runtime/sandbox/paths.js";
import { execute } from "../../support/processes.js";
import { project } from "../../support/project.js";

const asWindows = () => vi.spyOn(process, "platform", "get").mockReturnValue("win32");
afterEach(() => {
  vi.restoreAllMocks();
  syncBuiltinESMExports();
});

test("a secret is out of reach under every spelling that macOS takes for its name", (context) => {
  const user = project(context, { "data/.env": "KEY", "data/café.env": "KEY" });
  const mounts = [{ source: user.path("data"), name: "data", isWritable: false }];
  const paths = new Paths(user.path("workspace"), mounts, ["data/.env", "data/café.env"].map(user.path));
  for (const name of [".ENV", "CAFÉ.env", "cafe\u0301.env"])
    expect(() => paths.place(`data/${name}`)).toThrow("tools cannot reach it");
  expect(paths.place("data/env").names).toEqual(["env"]);
});

test("on Windows, tools are refused devices, drives, streams and other names of a file", (context) => {
  const paths = new Paths(project(context).dir, [], []);
  asWindows();
  for (const path of ["NUL", "a\\con.txt", "C:\\Users", ".env::$DATA", ".env.", ".env ", "ENV~1", "a?b"])
    expect(() => paths.place(path), path).toThrow("on Windows");
  expect(paths.place("notes\\console.txt").names).toEqual(["notes", "console.txt"]);
});

test("any name gives a folder that every system can hold", () => {
  for (const name of ["con", "AUX", "a:b*?", "..", "end.", `a${"𠮷".repeat(200)}`]) {
    const safe = safeName(name);
    expect(isSpecialOnWindows(safe) || !safe.isWellFormed(), name).toBe(false);
    expect(Buffer.byteLength(`${safe}_20270101-050543-137c18d`)).toBeLessThan(256);
  }
  expect(["दिन", "दान", "cafe\u0301"].map(safeName)).toEqual(["दिन", "दान", "café"]);
});

test("on Windows, a file that a reader holds is replaced once it is free", () => {
  const held = () => {
    throw new Error("EPERM: operation not permitted, rename");
  };
  const rename = vi.spyOn(fs, "renameSync").mockReturnValue().mockImplementationOnce(held);
  syncBuiltinESMExports();
  expect(() => renameOver("a", "b")).toThrow("EPERM");
  asWindows();
  rename.mockClear().mockImplementationOnce(held).mockImplementationOnce(held);
  renameOver("a", "b");
  expect(rename).toHaveBeenCalledTimes(3);
});

test("a printed command gives the shell its words as they are", async () => {
  const words = ["a b", "it's", "$(echo x)", "`echo y`", "#c", "*", "~", "", "a\nb", "a\\b", "!", "$&"];
  const { stdout } = await execute("/bin/sh", ["-c", commandLine(["printf", "%s|", ...words])]);
  expect(stdout).toBe(words.map((word) => `${word}|`).join(""));
  asWindows();
  expect(commandLine(["node", ".spexc\\runs\\a", "it's ’$x", "a,b"])).toBe(
    "node .spexc\\runs\\a 'it''s ’’$x' 'a,b'",
  );
});
