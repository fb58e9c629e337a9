import { expect, test } from "vitest";
import { parse } from "yaml";
import { workflow } from "../support/project.js";
import { sharedEditor } from "./editor.js";

const openEditor = sharedEditor();
const TASK = workflow([{ task: { instruction: "Rate it", save_as: "rating" } }]);
const RATING = {
  task: { instruction: "Rate", output: { level: "low | high", why: "string" }, save_as: "rating" },
};

test("inputs and an output's type are made with no YAML", async (context) => {
  const { page, button, card, field, fill, problems, saved } = await openEditor(context, { "a.yaml": TASK });
  await button("Add inputs").click();
  // The row that is named keeps the focus, so Tab leads on to its type.
  for (const word of ["pages", "int"]) {
    await page.keyboard.type(word);
    await page.keyboard.press("Tab");
  }
  await fill("Description of pages", "How many, at most");
  await fill("Least value of pages", "1");

  await card("1").click();
  await fill("instruction", "Rate {{pages}} pages");
  await button("Add output").click();
  await field("Type of new field").selectOption("choice");
  await fill("Name of new field", "level");
  await fill("Words of level", "low, high");
  await fill("Description of level", "how urgent");
  await field("Type of new field").selectOption("fields");
  await fill("Name of new field", "lines");
  const inner = page.getByRole("group", { name: "Fields of lines" }).getByLabel("Name of new field");
  await inner.fill("text");
  await inner.press("Enter");
  await fill("Most length of text", "80");
  await field("text is a list").check();
  await field("lines is a list").check();
  await field("lines is optional").check();

  const text = await saved("a.yaml");
  expect(parse(text).inputs).toEqual({ pages: "integer 1.., How many, at most" });
  expect(text).toContain("output:\n        level: (low | high), how urgent\n");
  expect(parse(text).workflow[0].task.output["lines?"]).toEqual([{ text: "(string ..80)[]" }]);
  await expect.poll(problems).toBe("No problems");
});

test("lists, maps and keys inside them have forms", async (context) => {
  const { page, button, card, field, fill, problems, saved } = await openEditor(context, { "a.yaml": TASK });
  await fill("Add to enabled_tools", "fs_read");
  await fill("Add to enabled_tools", "fs_list");
  await fill("enabled_tools 2", "fs_write");
  await button("Remove enabled_tools 1").click();
  await page
    .getByRole("button", { name: /more…$/ })
    .last()
    .click();
  await button("Add triggers").click();
  await button("Add schedule to triggers").click();
  await fill("schedule", "0 9 * * 1");
  await button("Add timezone").click();
  await fill("timezone", "Europe/Oslo");
  await button("Add parameters").click();
  await page.keyboard.type("limit\n3\n");

  await card("1").click();
  await fill("instruction", "Rate {{limit}}");
  await button("Add ensures").click();
  await fill("ensures", "result");
  await button("Make ensures a list").click();
  await button("Give ensures 1 keys").click();
  await fill("message", "Say something");
  expect(await field("condition").inputValue()).toBe("result");
  expect(parse(await saved("a.yaml"))).toMatchObject({
    config: { enabled_tools: ["fs_write"] },
    triggers: [{ schedule: "0 9 * * 1", timezone: "Europe/Oslo" }],
    parameters: { limit: 3 },
    workflow: [{ task: { ensures: [{ condition: "result", message: "Say something" }] } }],
  });
  await expect.poll(problems).toBe("No problems");
});

test("conditions, prompts and the YAML complete variables and their fields", async (context) => {
  const text = workflow([
    RATING,
    { if: { condition: "rating", then: [{ task: { instruction: "Explain" } }] } },
  ]);
  const { page, card, cursorTo, field, saved } = await openEditor(context, { "a.yaml": text });
  const option = (name) => page.getByRole("listbox").getByRole("option", { name });
  await card("2").click();
  await field("condition").fill("rating.le");
  await option("level low | high").waitFor();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.type("\n == high\n");

  await card("2.then.1").click();
  await field("instruction").fill("Explain\n{{ra");
  await option(/^rating/).click();
  await page.keyboard.type(".");
  await option(/^why/).click();
  await page.keyboard.press("Control+Enter");

  await cursorTo("instruction: Rate");
  await page.keyboard.type(" {{go");
  await option(/^goal/).click();
  expect(parse(await saved("a.yaml")).workflow).toMatchObject([
    { task: { instruction: "Rate {{goal}}" } },
    {
      if: { condition: "rating.level == high", then: [{ task: { instruction: "Explain\n{{rating.why}}" } }] },
    },
  ]);
});

test("a prompt file opens in its step's form, where it is checked, completed, undone and saved", async (context) => {
  const { page, button, card, field, problems, read, saved } = await openEditor(context, {
    "flows/a.yaml": workflow([RATING, { task: { instruction: { file: "../ask.md" } } }]),
    "ask.md": "\uFEFFHello\r\nExplain",
  });
  await card("2").click();
  await field("Text of ask.md").press("Control+End");
  await page.keyboard.type(" {{rating.w");
  await page.getByRole("option", { name: /^why/ }).click();
  await page.keyboard.insertText(" {{gaol}}");
  await page.locator(".form .cm-lintRange-error", { hasText: "gaol" }).waitFor();
  await card("1").click();
  await button("Undo").click();
  await field("Text of ask.md").waitFor();
  await expect.poll(problems).toBe("No problems");
  expect(await saved("ask.md")).toBe("\uFEFFHello\r\nExplain {{rating.why}}");

  await card("1").click();
  await button("Move instruction to a file").click();
  await field("Text of flows/prompts/a.md").waitFor();
  expect(parse(await saved("flows/a.yaml")).workflow[0].task.instruction).toEqual({ file: "prompts/a.md" });
  expect(read("flows/prompts/a.md")).toBe("Rate");
});
