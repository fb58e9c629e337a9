import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { needsLean, WITH_LEAN } from "../support/lean.js";
import { execute, ROOT, SPEXC } from "../support/processes.js";
import { entryOf } from "./support.js";

const AGENTS = ["deep-research", "ai-scientist", "ai-advisor", "invoices", "orders", "mail"].map(entryOf);
const spexc = (command, ...flags) =>
  execute(process.execPath, [SPEXC, command, ...AGENTS, "--strict", ...flags]);

test("the agents have no diagnostic", async () => {
  const { stdout } = await spexc("check", "--format", "json");
  expect(JSON.parse(stdout).diagnostics).toEqual([]);
});

test("no shipped program has a flow of untrusted text, so none asks about one, however it is started", async () => {
  const widest = ["--allow-network", "--mount", "docs:docs:rw"];
  const { code, stderr } = await execute(process.execPath, [
    SPEXC,
    "check",
    "workflows",
    "--strict",
    ...widest,
  ]);
  expect(code, stderr).toBe(0);
  const files = readdirSync(join(ROOT, "workflows"), { recursive: true, encoding: "utf8" });
  const texts = files
    .filter((file) => /\.ya?ml$/.test(file))
    .map((file) => readFileSync(join(ROOT, "workflows", file), "utf8"));
  expect(texts.join("")).not.toContain("flow-unguarded");
});

test("their own tests pass, and reach every step and branch", async () => {
  const { code, stdout, stderr } = await spexc("test", "--min-coverage", "100");
  expect(code, stdout + stderr).toBe(0);
});

test("Lean proves the theorems of each", WITH_LEAN, async (context) => {
  needsLean(context);
  const { code, stdout, stderr } = await spexc("verify");
  expect(code, stdout + stderr).toBe(0);
  expect(stdout).not.toContain("no claim");
  expect(stdout.match(/^ +proved +(every run ends|only these tools|no run reads)/gm)).toHaveLength(18);
  expect(stdout.split("mail.yaml")[1]).toMatch(/proved +only with a guard/);
});
