import { existsSync, readdirSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { CATALOGUE } from "../../compiler/index.js";
import { llmsText } from "../../toolchain/system/manual.js";
import { settingsJsonSchema } from "../../toolchain/eval/settings-file/schema.js";
import { findLean } from "../../toolchain/system/lean/find.js";
import { testJsonSchema } from "../../toolchain/testing/json-schema.js";
import { FENCE, fencesIn, readPage } from "../support/manual.js";
import { checkFiles } from "../support/memory.js";
import { ROOT } from "../support/processes.js";
import { project } from "../support/project.js";

// The two keys go last, so that line numbers are those of the example.
const completed = (body) => (/^goal:/m.test(body) ? body : `${body}name: example\ngoal: Show a check\n`);

/** The first report that the example's last command prints. */
async function reportFor(context, fences, commands) {
  const files = Object.fromEntries(
    fences.map(({ language, path, body }) => [
      path || "workflow.yaml",
      language === "yaml" && !/lock|agents|config|replies|\.test\./.test(path) ? completed(body) : body,
    ]),
  );
  let printed = checkFiles(files).report;
  if (commands[0] !== "check workflow.yaml") {
    const folder = project(context, files);
    for (const command of commands) printed = (await folder.spexc(command.split(" "))).stdout;
  }
  return printed
    .replace(/(:\d+:\d+)\n *\|\n/g, "$1\n")
    .split("\n\n")[0]
    .trimEnd();
}

// `npx vitest run test/docs/docs -u` writes the reports into the page.
test("docs/checks.md shows each code with an example, and what the example really reports", async (context) => {
  const [introduction, ...sections] = readPage("docs/checks.md").split(/^(?=### )/m);
  const codes = sections.map((section) => /^### (.*)/.exec(section)[1]);
  expect(codes.toSorted()).toEqual(Object.keys(CATALOGUE).toSorted());

  const fresh = [];
  for (const [index, section] of sections.entries()) {
    const fences = fencesIn(section);
    const { body } = fences.find(({ language }) => language === "console");
    const commands = Array.from(body.matchAll(/^\$ spexc (.*)/gm), ([, command]) => command);
    // Without Lean its examples stay as they are. CI has it.
    if (commands.at(-1).startsWith("verify") && !findLean() && !process.env.CI) {
      fresh.push(section);
      continue;
    }
    const report = await reportFor(
      context,
      fences.filter(({ language }) => language !== "console"),
      commands,
    );
    expect.soft(report).toMatch(new RegExp(`^\\w+\\[${codes[index]}\\]`));
    fresh.push(
      section.replace(body, () => `${commands.map((command) => `$ spexc ${command}\n`).join("")}${report}\n`),
    );
  }
  await expect(introduction + fresh.join("")).toMatchFileSnapshot(join(ROOT, "docs/checks.md"));
});

const pagesIn = (folder) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));
const MANUAL = pagesIn("docs");
const PAGES = [
  "README.md",
  "CHANGELOG.md",
  "CONTRIBUTING.md",
  ...MANUAL,
  ...pagesIn("workflows").filter((path) => path.endsWith("README.md")),
];

const proseOf = (page) => readPage(page).replace(FENCE, "");

/** Its relative links, with each path from the project's root. */
const linksIn = (page) =>
  Array.from(
    proseOf(page)
      .replace(/`[^`\n]*`/g, "")
      .matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g),
    ([, path, anchor]) => ({ path: path ? join(dirname(page), path) : normalize(page), anchor }),
  );

/** As GitHub makes them. */
const anchorsIn = (page) =>
  Array.from(proseOf(page).matchAll(/^#+ (.*)/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );

test.for(PAGES)("the links of %s lead somewhere", (page) => {
  const broken = linksIn(page).filter(
    ({ path, anchor }) => !existsSync(join(ROOT, path)) || (anchor && !anchorsIn(path).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test.for(["docs/architecture.md", "CONTRIBUTING.md"])("the files that %s names exist", (page) => {
  const paths = ["compiler", "runtime", "toolchain", "test", "docs"].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map((name) => `/${folder}/${String(name)}`),
  );
  const named = Array.from(
    proseOf(page).matchAll(/`([\w./-]+?)(?:\/|(\.(?:ts|mjs|md)))`/g),
    ([, path, ending = ""]) => path + ending,
  );
  expect(named.length).toBeGreaterThan(20);
  expect(
    named.filter((name) => !existsSync(join(ROOT, name)) && !paths.some((path) => path.endsWith(`/${name}`))),
  ).toEqual([]);
});

test("the README links to every page", () => {
  expect(linksIn("README.md").map(({ path }) => path)).toEqual(expect.arrayContaining(MANUAL));
});

test("llms.txt lists the README's pages", async () => {
  await expect(llmsText()).toMatchFileSnapshot(join(ROOT, "llms.txt"));
});

const fitsSettings = new Ajv({ strict: false }).compile(settingsJsonSchema());
const fitsTestFile = new Ajv({ strict: false }).compile(testJsonSchema());

/** What is wrong with an example, which may be a whole file or some keys of one. `files` are those that its page names. */
function problemsOf({ path, body }, files) {
  const value = parse(body);
  const has = (...keys) => keys.some((key) => key in value);
  // For pre-commit, lefthook and GitHub Actions, all that can be told here is that it parses.
  if (Array.isArray(value) || has("repos", "pre-commit", "jobs")) return [];
  if (has("workflow", "main", "config", "mcp_servers")) {
    const entry = path || "example.yaml";
    const steps = has("workflow", "main") ? "" : "workflow: [task: { instruction: Go }]\n";
    const { found } = checkFiles({ ...files, [entry]: has("main") ? body : completed(body + steps) }, entry);
    // A server's tools cannot be locked without the server.
    return found.filter(({ code }) => code !== "lock-missing");
  }
  if (has("data")) return fitsSettings(value) ? [] : fitsSettings.errors;
  const given = has("replies", "tools") ? value : { replies: value };
  return fitsTestFile(has("tests") ? value : { tests: [{ name: "example", ...given }] })
    ? []
    : fitsTestFile.errors;
}

// The examples of these have mistakes on purpose, and are run above and in tutorial.test.ts.
const WITH_EXAMPLES = PAGES.filter(
  (page) => !/(checks|tutorial|mail-agent)\.md$/.test(page) && readPage(page).includes("```yaml"),
);

test.for(WITH_EXAMPLES)("the YAML examples of %s are clean", (page) => {
  const fences = fencesIn(readPage(page));
  const files = Object.fromEntries(fences.filter(({ path }) => path).map(({ path, body }) => [path, body]));
  // A module is checked with the example that calls it.
  for (const fence of fences.filter(
    ({ language, path }) => language === "yaml" && !path.startsWith("modules/"),
  ))
    expect.soft(problemsOf(fence, files), fence.body).toEqual([]);
});
