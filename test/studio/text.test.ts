import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { workflow } from "../support/project.js";
import { eventually } from "../support/waiting.js";
import { EXAMPLES, sharedEditor } from "./editor.js";

const openEditor = sharedEditor();
const DIGEST = readFileSync(join(EXAMPLES, "digest.yaml"), "utf8");

test("the graph follows the text, keeps its last good state, and shares its undo", async (context) => {
  const { page, button, card, cursorTo, field, fill, problems, saved, selected } = await openEditor(context);
  await cursorTo("limit: 20");
  await expect.poll(selected).toBe("1");
  await fill("limit", "5");
  await cursorTo("name: review");
  await page.keyboard.type("er");
  await expect.poll(() => card("1.*.1").innerText()).toContain("reviewer");
  expect(await field("name").inputValue()).toBe("reviewer");

  await page.keyboard.type(": x");
  await page.getByText("last good graph").waitFor();
  await expect.poll(problems).toMatch(/not valid YAML/);
  expect(await card("1.*.1").innerText()).toContain("review");
  expect(await field("name").isDisabled()).toBe(true);
  await page.getByRole("tree").press("Delete");
  await page.getByText("Fix that first").waitFor();

  while (await button("Undo").isEnabled()) await button("Undo").click();
  await expect.poll(problems).toBe("No problems");
  expect(await saved("digest.yaml")).toBe(DIGEST);
  await page.keyboard.press("Control+Shift+z");
  expect(await saved("digest.yaml")).toBe(DIGEST.replace("limit: 20", "limit: 5"));
});

test("the form has the schema's keys, and writes each as its kind of value", async (context) => {
  const steps = [
    { task: { instruction: "Go" } },
    { tool: { name: "fs_write", arguments: { path: "a.md" } } },
    { switch: { variable: "prev_output", cases: { one: [] } } },
    "return",
  ];
  const { page, button, card, field, fill, saved } = await openEditor(context, { "a.yaml": workflow(steps) });
  await button("Add model").click();
  await fill("model", "gpt-5.4");

  await card("1").click();
  await fill("instruction", "no");
  await page.getByRole("button", { name: /more…$/ }).click();
  for (const [key, text] of [
    ["retry", "2"],
    ["timeout", "90s"],
    ["ensures", "result"],
    ["output", "{ score: integer"],
  ]) {
    await button(`Add ${key}`).click();
    if (key === "output") await button("Write output as YAML").click();
    await fill(key, text);
  }
  await page.locator(".form").getByText("not valid YAML").waitFor();
  await fill("output", "score: integer # of ten");
  await field("on_error").selectOption("steps");
  await button("fail", "Steps").click();
  await card("1").click();
  await button("Remove timeout").click();

  await card("2").click();
  await fill("content", "two\nlines");
  await card("3").click();
  await fill("Name of case 1", "first");
  await button("Add a case").click();
  await page.getByRole("tree").press("End");
  // A field that is still being typed in is saved too.
  await field("return").fill("prev_output");

  const text = await saved("a.yaml");
  expect(text).toContain("      output:\n        score: integer # of ten\n");
  expect(parse(text, { version: "1.1" })).toMatchObject({ config: { model: "gpt-5.4" } });
  expect(parse(text, { version: "1.1" }).workflow).toEqual([
    {
      task: {
        instruction: "no",
        retry: 2,
        ensures: "result",
        output: { score: "integer" },
        on_error: [{ fail: "Say what went wrong" }],
      },
    },
    { tool: { name: "fs_write", arguments: { path: "a.md", content: "two\nlines" } } },
    { switch: { variable: "prev_output", cases: { first: [], new_case: [] } } },
    { return: "prev_output" },
  ]);
});

test("a problem shows on its node and in the text, and its fix mends it", async (context) => {
  const files = {
    "a.yaml": workflow([
      { task: { instruction: "One", save_as: "draft" } },
      { task: { instruction: "{{drfat}}" } },
    ]),
  };
  const { page, button, card, problems, saved, selected } = await openEditor(context, files);
  await card("2").getByLabel("error").waitFor();
  expect(await page.locator(".cm-lintRange-error").allTextContents()).toEqual(["drfat"]);
  await page.getByRole("tab", { name: "TypeScript" }).click();
  await page.getByText("No TypeScript yet").waitFor();

  await page.getByRole("button", { name: /There is no variable/ }).click();
  await expect.poll(selected).toBe("2");
  await button("Fix").click();
  await expect.poll(problems).toBe("No problems");
  expect(await saved("a.yaml")).toBe(files["a.yaml"].replace("drfat", "draft"));
});

test("a variable shows where it is set and read", async (context) => {
  const { page, button, card, selected } = await openEditor(context);
  await button("best", "Variables").click();
  await expect.poll(() => card("2").innerText()).toContain("sets best");
  expect(await card("3").innerText()).toContain("reads best");
  expect(await card("1").innerText()).not.toContain("best");
  const places = page.getByRole("region", { name: "Where best is set and read" }).locator(".row");
  expect((await places.allInnerTexts()).map((row) => row.replace(/\s[^]*line/, ""))).toEqual([
    "set 26",
    "read 30",
    "read 38",
  ]);
  await places.last().click();
  await expect.poll(selected).toBe("3.then.1");
  await expect
    .poll(() => page.locator(".cm-mention[data-tone=reads]").allTextContents())
    .toEqual(["best", "best"]);

  await page.locator(".cm-template", { hasText: "themes" }).click();
  await page.getByRole("region", { name: "Where themes is set and read" }).waitFor();
});

test("the TypeScript tab shows what the build writes, for unsaved text too", async (context) => {
  const files = { "workflow.yaml": workflow([{ task: { instruction: "Old" } }]) };
  const editor = await openEditor(context, files);
  const { page, card, fill, read, saved, shownText } = editor;
  await page.getByRole("tab", { name: "TypeScript" }).click();
  await card("1").click();
  await fill("instruction", "New");
  await expect.poll(shownText).toContain("New");
  await saved("workflow.yaml");
  await editor.build();
  await expect.poll(shownText).toBe(read("generated/workflow.ts"));
});

test("markup in a program is shown as text", async (context) => {
  const markup = "<img src=x onerror=alert(1)>";
  const files = {
    "a.yaml": workflow([{ task: { name: markup, instruction: markup, [markup]: 1 } }], { name: markup }),
  };
  const { page, card, problems } = await openEditor(context, files);
  await card("1").click();
  await expect.poll(problems).toContain(markup);
  // A new report closes the tooltip.
  await eventually(async () => {
    await page.locator(".cm-lintRange-error").first().hover();
    await page.locator(".cm-tooltip-lint").waitFor({ timeout: 5000 });
  });
  expect(await card("1").innerText()).toContain(markup);
  expect(await page.locator("img[src=x]").count()).toBe(0);
});
