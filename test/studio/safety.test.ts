import { expect, test } from "vitest";
import { parse } from "yaml";
import { workflow } from "../support/project.js";
import { EXAMPLES, sharedEditor } from "./editor.js";

const openEditor = sharedEditor();
const STEPS = workflow(["one", "two", "three"].map((instruction) => ({ task: { instruction } })));
const SMALL = { viewport: { width: 1280, height: 720 } };
const agent = (name) => `${name}:\n  type: flow agent\n  steps:\n    - bot: I am ${name}\n`;

test("text that cannot be written is kept, and is shown as unsaved", async (context) => {
  const { page, button, card, field, fill, read, saved } = await openEditor(context, { "a.yaml": STEPS });
  const BAD = "level: string\n  why: string";
  await card("1").click();
  await button("Add output").click();
  await button("Write output as YAML").click();
  await field("output").fill(BAD);
  await card("2").click();
  await button("Save").click();
  await page.getByText("What you typed in output is not saved").waitFor();
  expect([await button("Saved").count(), read("a.yaml")]).toEqual([0, STEPS]);

  await button("Show").click();
  await field("output").press("Escape");
  expect(await field("output").inputValue()).toBe(BAD);
  await fill("output", BAD.replace("  ", ""));
  expect(parse(await saved("a.yaml")).workflow[0].task.output).toEqual({ level: "string", why: "string" });

  await fill("output", BAD);
  await button("Discard").click();
  await button("Saved").waitFor();
});

test("undo takes back the user's edit, and never another editor's", async (context) => {
  const { page, button, card, change, fill, saved } = await openEditor(context, { "a.yaml": STEPS });
  await card("1").click();
  await fill("instruction", "mine");
  change("a.yaml", "three", "theirs");
  await button("Compare").click();
  await button("Keep both changes").click();
  await button("Undo").click();
  expect(await saved("a.yaml")).toBe(STEPS.replace("three", "theirs"));
  await button("Redo").click();
  expect(await saved("a.yaml")).toBe(STEPS.replace("one", "mine").replace("three", "theirs"));

  await card("2").click();
  await fill("instruction", "second");
  await saved("a.yaml");
  change("a.yaml", "second", "second, by them");
  await expect.poll(() => card("2").innerText()).toContain("by them");
  await button("Undo").click();
  await page.getByText("That edit stays").waitFor();
  await button("Undo").click();
  expect(await saved("a.yaml")).toBe(STEPS.replace("two", "second, by them").replace("three", "theirs"));
  expect(await button("Undo").isEnabled()).toBe(false);
});

test("undo takes back the last edit, in whichever file it was, and shows it", async (context) => {
  const { button, card, fill, read, saved, selected } = await openEditor(context, EXAMPLES);
  const before = read("modules/write_up.yaml");
  await card("1").click();
  await fill("limit", "5");
  await card("3.then.2").getByRole("button", { name: "Open the module here" }).click();
  await card("3.then.2.1").click();
  await fill("name", "prose");
  await card("3.then.1").click();
  await button("Undo").click();
  await expect.poll(selected).toBe("3.then.2.1");
  expect(await saved("digest.yaml")).toContain("limit: 5");
  expect(read("modules/write_up.yaml")).toBe(before);

  await button("library.yaml", "Programs").click();
  await card("renewal").waitFor();
  await button("Undo").click();
  await expect.poll(selected).toBe("1");
  expect(await saved("digest.yaml")).toContain("limit: 20");
});

test("a step is not added at a place of a text that has changed since", async (context) => {
  const block = (condition) => ({ if: { condition, then: [] } });
  const { page, button, card, settled, slot, write } = await openEditor(context, {
    "a.yaml": workflow([block("a")]),
  });
  await settled();
  await slot("workflow/0/if/then/0").click();
  write("a.yaml", workflow([block("b"), block("a")]));
  await card("2").waitFor();
  await page.getByRole("option", { name: /^task/ }).click();
  await page.getByText("a.yaml has changed meanwhile, so nothing was done").waitFor();
  expect([await button("Saved").count(), await button("Undo").isEnabled()]).toEqual([1, false]);
});

test("the arrow keys pass over on_error's options, and the handler stays", async (context) => {
  const text = workflow([{ task: { instruction: "Go", on_error: [{ fail: "No luck" }] } }]);
  const { card, field, saved } = await openEditor(context, { "a.yaml": text });
  await card("1").click();
  await field("on_error").press("ArrowUp");
  expect(await field("on_error").inputValue()).toBe("continue");
  await field("on_error").press("ArrowDown");
  expect(await saved("a.yaml")).toBe(text);
  await field("on_error").press("ArrowUp");
  expect(parse(await saved("a.yaml")).workflow[0].task.on_error).toBe("continue");
});

test("a folded agent gains a step, in a graph that can be read", async (context) => {
  const text = "a b c d e f".split(" ").map(agent).join("") + agent("main");
  const { page, button, card, saved, selected } = await openEditor(context, { "bot.yaml": text }, SMALL);
  await page.getByRole("tree").press("End");
  expect(await card("main").getAttribute("aria-expanded")).toBe("false");
  const pixels = await card("main")
    .locator("strong")
    .evaluate(
      (title) =>
        (parseFloat(getComputedStyle(title).fontSize) * title.getBoundingClientRect().height) /
        title.offsetHeight,
    );
  expect(pixels).toBeGreaterThan(10.5);
  await button("bot", "Steps").click();
  await expect.poll(selected).toBe("main.steps.2");
  expect(await saved("bot.yaml")).toBe(`${text}    - bot: Hello!\n`);
});

test("a chatbot can lose its only agent and get another, whose name cannot be nothing", async (context) => {
  const { page, button, card, fill, problems, saved } = await openEditor(context, {
    "bot.yaml": agent("main"),
  });
  await card("main").click();
  await button("Delete").click();
  await button("llm agent", "Agents").click();
  await card("main").waitFor();
  await fill("agent", " ");
  await page.getByText("A name cannot be empty").waitFor();
  await button("Discard").click();
  expect(parse(await saved("bot.yaml"))).toEqual({ main: expect.objectContaining({ type: "llm agent" }) });
  await expect.poll(problems).toBe("No problems");
});

test("a field's bare name is pointed to its variable, and Fix is in view and works at the first click", async (context) => {
  const output = { level: "low | high", why: "string", score: "integer", notes: "string" };
  const steps = [
    { task: { instruction: "Rate it", output, save_as: "rating" } },
    {
      if: {
        name: "check",
        requires: ["rating", "rating", "rating", "rating"],
        condition: "rating",
        then: ["fail"],
      },
    },
  ];
  const { page, button, card, field, fill, problems, saved } = await openEditor(
    context,
    { "a.yaml": workflow(steps) },
    SMALL,
  );
  await card("2").click();
  await fill("condition", "level == high");
  await expect.poll(problems).toContain("Did you mean rating.level?");
  await field("name").fill("is it high");
  // The mouse is used directly, since `click` would scroll to the button and wait for it.
  const { x, y, width, height } = await button("Fix", "Form").boundingBox();
  await page.mouse.click(x + width / 2, y + height / 2);
  await expect.poll(problems).toBe("No problems");
  expect(parse(await saved("a.yaml")).workflow[1].if).toMatchObject({
    name: "is it high",
    condition: "rating.level == high",
  });

  await card("1").click();
  await fill("instruction", "");
  await expect.poll(problems).toContain("This instruction is empty");
});
