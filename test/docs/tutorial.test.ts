import { symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { findLean } from "../../toolchain/system/lean/find.js";
import { FENCE, readPage } from "../support/manual.js";
import { byRules } from "../support/model-server.js";
import { execute, ROOT, SPEXC } from "../support/processes.js";
import { project } from "../support/project.js";

const REPLIES = byRules([
  { when: "topic? The site is down", say: '{"level": "high", "topic": "outage"}' },
  { when: "topic? I was billed twice", say: '{"level": "low", "topic": "billing"}' },
  { when: "Answer this outage", say: "We are sorry." },
  { when: "Answer this billing", say: "We will refund you." },
  { when: "Apologise for this billing", say: "Sorry, we will refund you." },
]);

/** What a command printed, without what differs between two runs. */
const steady = (printed) =>
  printed
    .replace(/\d+\.\d s\b/g, "0.1 s")
    .replace(/_\d{8}-\d{6}-\w+/g, "_20270101-120000-0001a2b")
    .replace(/(:\d+:\d+)\n *\|\n/g, "$1\n");

/** Follows a page as a reader would. `npx vitest run test/docs/tutorial -u` writes what the commands print into it. */
async function follow(context, name) {
  const folder = project(context, { "node_modules/.bin/.keep": "", ".gitignore": "node_modules\n" });
  symlinkSync(SPEXC, folder.path("node_modules/.bin/spexc"));
  const server = await folder.serve(REPLIES);
  const PATH = folder.path("node_modules/.bin") + delimiter + process.env.PATH;
  const shell = async (command) =>
    await execute("sh", ["-c", `exec 2>&1; ${command}`], {
      cwd: folder.dir,
      env: { PATH, LLAMA_BASE_URL: server.url },
    });
  await shell("git init");

  const original = readPage(name);
  let page = original;
  for (const [fence, language, path, body] of original.matchAll(FENCE)) {
    if (language === "diff") {
      for (const [, before, after] of body.matchAll(/^-(.*)\n\+(.*)/gm)) {
        expect(folder.read(path)).toContain(before);
        folder.write(path, folder.read(path).replace(before, after));
      }
    } else if (path) folder.write(path, body);
    // Without Lean its example stays as it is. CI has it.
    else if (language === "console" && (!body.includes("spexc verify") || findLean() || process.env.CI)) {
      let session = "";
      for (const [line, command] of body.matchAll(/^\$ (.*)\n/gm))
        session += line + steady((await shell(command)).stdout);
      page = page.replace(fence, () => `\`\`\`console\n${session}\`\`\``);
    }
  }
  await expect(page).toMatchFileSnapshot(join(ROOT, name));
  return { folder, server, shell, page };
}

test("the tutorial's commands print what it shows", async (context) => {
  const { folder, server, shell } = await follow(context, "docs/tutorial.md");
  expect(server.requests).toHaveLength(5);
  expect(folder.read("outbox.txt").match(/^To /gm)).toHaveLength(3);
  const { stdout: untracked } = await shell("git status --short");
  expect(untracked).toContain("triage.yaml");
  expect(untracked).not.toContain(".spexc");
});

test("the mail agent is flagged and stopped, and then passes its test and is proved", async (context) => {
  const { page } = await follow(context, "docs/mail-agent.md");
  const [unsafe, safe] = page.split("## Take the choices");
  expect(unsafe).toContain("warning[flow-unguarded]");
  expect(unsafe).toContain("The run paused: Run send");
  expect(safe).toContain("1 test passed");
  expect(safe).toMatch(/proved .*untrusted/);
  expect(safe).not.toMatch(/warning|error/);
});
