import { join } from "node:path";
import { format, resolveConfig } from "prettier";
import { expect, test } from "vitest";
import { isSafeToRepeat, TOOL_ALIASES } from "../../../runtime/core/index.js";
import { FAMILIES } from "../../../runtime/tools/families.js";
import { specOf } from "../../../runtime/tools/parameters.js";
import { READ_ONLY_TOOLS, TOOL_SIGNATURES } from "../../../runtime/tools/signatures.js";
import { ROOT } from "../../support/processes.js";
import { SOURCE_FAMILIES, toolbox } from "../../support/toolbox.js";

const families = await Promise.all(
  Object.entries(FAMILIES).map(async ([name, entry]) => ({
    name,
    entry,
    tools: (await SOURCE_FAMILIES[name]()).tools,
  })),
);
const definitions = families.flatMap(({ tools }) => Object.entries(tools));

test("the checker, the table of families and the definitions name the same tools", () => {
  expect(definitions.map(([name]) => name).toSorted()).toEqual(Object.keys(TOOL_SIGNATURES).toSorted());
  for (const { name, entry, tools } of families) {
    expect(new Set(Object.keys(tools)), name).toEqual(new Set(entry.tools));
    const needsSandbox = Object.values(tools).some(({ needs = [] }) =>
      needs.some(({ label }) => label.includes("sandbox")),
    );
    expect(entry.usesSandbox ?? false, name).toBe(needsSandbox);
  }
});

test("the tools whose steps the compiler overlaps are those that a run takes for read-only", () => {
  const readOnly = definitions.filter(([name, tool]) => specOf(name, tool).readOnly);
  expect(new Set(readOnly.map(([name]) => name))).toEqual(READ_ONLY_TOOLS);
  // A process in the sandbox can write, whatever it was started for.
  expect(
    readOnly.filter(([, { needs = [] }]) => needs.some(({ label }) => label.includes("sandbox"))),
  ).toEqual([]);
});

test("a definition says which arguments make a call unsafe to repeat", () => {
  const specs = Object.fromEntries(definitions.map(([name, tool]) => [name, specOf(name, tool)]));
  const isSafe = (name, given) => isSafeToRepeat(specs[name], { name, arguments: given });
  expect(isSafe("fs_write", {})).toBe(true);
  expect(isSafe("fs_write", { append: false })).toBe(true);
  expect(isSafe("fs_write", { append: true })).toBe(false);
  expect(isSafe("fs_read", {})).toBe(true);
  expect(isSafe("shell_run", {})).toBe(false);
  for (const { parameters, unsafeWith = [] } of Object.values(specs))
    expect(Object.keys(parameters.properties)).toEqual(expect.arrayContaining([...unsafeWith]));
});

test("arguments are checked against the signature, and text may stand for a number or a boolean", async (context) => {
  const { value, error } = toolbox(context, { f: "abc" });
  expect(await value("fs_read", { path: "f", max_bytes: "2", as_base64: "false" })).toMatchObject({
    text: "ab",
  });
  expect(await error("fs_read", {})).toBe("the argument `path` is missing");
  expect(await error("fs_read", { path: "f", max_bytes: 1.5 })).toMatch("`max_bytes` does not fit its type");
  expect(await error("fs_write", { path: "f", content: "", mode: "hex" })).toMatch(
    /`mode`.*"text".*"base64"/,
  );
  expect(await error("constructor")).toMatch("no such tool");
});

const INTRODUCTION = `# Tools

<!-- Written from the definitions in runtime/tools by \`npx vitest run test/runtime/tools/definitions -u\`. -->

A step is offered every tool that can work, unless \`enabled_tools\` narrows the list. If a workflow names a tool that cannot work,
it stops before its first call and says what is missing; \`spexc doctor\` says the same for all of them.
Paths start at \`/workspace\`: see [the sandbox](sandbox.md).

A tool that fails gives a model the error, and fails a \`tool\` step. A model sees a command's exit code as a result.
The defaults below that shorten a result apply only to a model: [a \`tool\` step](language.md#tool-steps) gets all of it.
After a crash, a tool that is marked as safe to repeat is run again without asking.

These names are aliases, unless [a tool of your own](custom-tools.md) has the name:
${Object.entries(TOOL_ALIASES)
  .map(([alias, name]) => `\`${alias}\` for \`${name}\``)
  .join(", ")}.
The original's \`ka_gat\`, \`ka_gnn\` and \`review_paper\` wrap private models and a third party's site, and are left out:
a workflow that enables one gets a warning and runs without it.`;

const cell = (text) => text.replaceAll(/[|*<]/g, "\\$&");

function notationOf(type) {
  if (typeof type === "string") return type;
  if (Array.isArray(type)) return `[${notationOf(type[0])}]`;
  const fields = Object.entries(type).map(([key, inner]) =>
    typeof inner === "string" ? key : `${key}: ${notationOf(inner)}`,
  );
  return `{${fields.join(", ")}}`;
}

function sectionOf([name, tool]) {
  const { parameters, returns } = TOOL_SIGNATURES[name];
  const { readOnly, idempotent, unsafeWith, onlyWhenNamed } = specOf(name, tool);
  const exception = unsafeWith ? `, except with \`${unsafeWith.join("` or `")}\`` : "";
  const rows = Object.entries(parameters).map(
    ([key, type]) =>
      `| \`${key}\` | ${cell(type)} | ${cell(tool.parameters?.[key.replace("?", "")] ?? "")} |`,
  );
  const facts = [
    returns && `Returns \`${notationOf(returns)}\`.`,
    tool.needs?.length && `Needs ${tool.needs.map(({ label }) => label).join(", and ")}.`,
    readOnly ? "Changes nothing, so it is safe to repeat." : idempotent && `Safe to repeat${exception}.`,
    onlyWhenNamed && "Offered only where `enabled_tools` names it.",
  ];
  const table = rows.length > 0 && ["| Parameter | Type | |", "|-|-|-|", ...rows].join("\n");
  return [`### ${name}`, tool.description.replaceAll("__", "\\_\\_"), table, facts.filter(Boolean).join(" ")];
}

test("docs/tools.md is what the definitions say", async () => {
  const sections = families.flatMap(({ name, entry, tools }) => [
    `## The ${name} family`,
    entry.isHeavy && "It is too big for a bundle, so it is offered where the spexc package is installed.",
    ...Object.entries(tools).flatMap(sectionOf),
  ]);
  const filepath = join(ROOT, "docs/tools.md");
  const text = [INTRODUCTION, ...sections].filter(Boolean).join("\n\n");
  await expect(await format(text, { ...(await resolveConfig(filepath)), filepath })).toMatchFileSnapshot(
    filepath,
  );
});
