import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { KEYWORDS } from "../../compiler/2-lower/agentspex/steps/index.js";
import { workflow } from "../support/project.js";
import { EXAMPLES, openOwnEditor, sharedEditor } from "./editor.js";

const openEditor = sharedEditor();
const DIGEST = readFileSync(join(EXAMPLES, "digest.yaml"), "utf8");

test("the palette adds every kind of step, by a click or a drag, and a module as a call", async (context) => {
  const files = {
    "a.yaml": workflow([]),
    "lib/b.yaml": workflow([{ return: "topic" }], { inputs: { topic: "string" } }),
  };
  const { page, button, card, drag, fill, saved, problems } = await openEditor(context, files);
  await drag(button("b.yaml lib", "Modules"), "workflow/0");
  await button("Add topic").click();
  await fill("topic", "tides");
  expect(parse(await saved("a.yaml")).workflow).toEqual([
    { call: { module: "lib/b.yaml", parameters: { topic: "tides" } } },
  ]);
  await expect.poll(problems).toBe("No problems");

  await button("while", "Steps").click();
  await button("break", "Steps").click();
  await card("2.*.1").waitFor();
  const kinds = Object.keys(KEYWORDS);
  for (const kind of kinds) {
    await page.getByRole("tree").press("Escape");
    await button(kind, "Steps").click();
  }
  const steps = parse(await saved("a.yaml")).workflow;
  expect(steps[1].while.steps).toEqual(["break"]);
  expect(steps.slice(2).map((step) => (typeof step === "string" ? step : Object.keys(step)[0]))).toEqual(
    kinds,
  );
});

test("a let's form edits its expressions, and adds a variable", async (context) => {
  const files = { "a.yaml": workflow([{ let: { total: 1 } }, { return: "total" }]) };
  const { card, fill, saved, problems } = await openEditor(context, files);
  await card("1").click();
  await fill("total", "sum([1, 2])");
  await fill("new variable", "label");
  await fill("label", "f'Total: {total:.2f}'");
  expect(parse(await saved("a.yaml")).workflow[0]).toEqual({
    let: { total: "sum([1, 2])", label: "f'Total: {total:.2f}'" },
  });
  await expect.poll(problems).toBe("No problems");
});

test("steps are dragged, nested and deleted, and only their own lines change", async (context) => {
  const asSaved = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  const files = { "digest.yaml": asSaved(DIGEST) };
  const { page, button, card, drag, saved, selected } = await openEditor(context, files);
  const FAIL = "- fail: No paper scored above 7 # rare\n";

  await drag(card("3.else.1"), "workflow/0/for_each/steps/1");
  await expect.poll(selected).toBe("1.*.2");
  const nested = DIGEST.replace(`      else:\n        ${FAIL}`, "").replace(
    "summary: string }\n",
    `$&        ${FAIL}`,
  );
  expect(await saved("digest.yaml")).toBe(asSaved(nested));

  await drag(card("2"), "workflow/0");
  await expect.poll(selected).toBe("1");
  const [best] = /  # Only what[^]*?\n\n/.exec(DIGEST);
  const reordered = nested.replace(best, "").replace("workflow:\n", `$&${best}`);
  expect(await saved("digest.yaml")).toBe(asSaved(reordered));

  await card("2.*.2").click();
  await button("Delete").click();
  expect(await saved("digest.yaml")).toBe(asSaved(reordered.replace(`        ${FAIL}`, "")));

  for (let times = 0; times < 3; times += 1) await page.keyboard.press("Control+z");
  expect(await saved("digest.yaml")).toBe(files["digest.yaml"]);
});

test("the keyboard alone selects, folds, adds, moves, edits and saves", async (context) => {
  const { page, card, saved, selected, settled, button } = await openEditor(context);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await settled();
  await press("F6", "F6", "ArrowDown", "ArrowDown", "ArrowLeft");
  await card("1.*.1").waitFor({ state: "detached" });
  await press("ArrowRight", "ArrowRight");
  await expect.poll(selected).toBe("1.*.1");

  await press("a");
  await page.keyboard.type("inp");
  await press("Enter");
  await expect.poll(selected).toBe("1.*.2");
  await press("Alt+ArrowDown");
  await expect.poll(selected).toBe("2");
  await press("Control+d", "Enter", "Control+a");
  await page.keyboard.type("Anything else?");
  await press("Escape", "ArrowUp", "Delete");
  const added = "  - input:\n      prompt: Anything else?\n\n";
  expect(await saved("digest.yaml")).toBe(DIGEST.replace("  # Only what", `${added}$&`));

  await press("?");
  await page.getByRole("dialog", { name: "Keyboard" }).waitFor();
  await press("Escape");
  await button("Fold all").press("Enter");
  await expect.poll(() => page.getByRole("treeitem").count()).toBe(6);
});

test("a block stays folded while the text above it changes, and owns up to what it hides", async (context) => {
  const { card, slot, page, settled } = await openEditor(context, { "digest.yaml": DIGEST });
  await card("3").getByRole("button", { name: "Fold" }).click();
  await card("3").getByLabel("error").waitFor();
  await settled();
  await slot("workflow/0").click();
  await page.getByRole("option", { name: /^task/ }).click();
  await expect.poll(() => card("4").innerText()).toMatch(/if\s+3 steps/);
  expect(await card("4").getAttribute("aria-expanded")).toBe("false");
});

test("a module opens in place and is edited there, or opens by itself", async (context) => {
  const { page, button, card, fill, read, saved, shownText } = await openEditor(context);
  await card("3.then.2").getByRole("button", { name: "Open the module here" }).click();
  await card("3.then.2.1").click();
  await expect.poll(shownText).toContain("name: write_up");
  await fill("name", "prose");
  expect(await saved("modules/write_up.yaml")).toContain("      name: prose\n");
  expect(read("digest.yaml")).toBe(DIGEST);

  await card("3.then.2").click();
  await button("Open modules/write_up.yaml").click();
  await expect.poll(() => card("1").innerText()).toContain("prose");
  await page.goBack();
  await expect.poll(() => card("1").innerText()).toContain("for_each");
});

test("a chatbot shows its agents and their flows, which are edited in the same way", async (context) => {
  const { page, button, card, fill, problems, read, saved } = await openOwnEditor(context, EXAMPLES, {
    args: ["library.yaml"],
  });
  const before = read("library.yaml");
  await expect.poll(problems).toBe("No problems");
  await expect.poll(() => page.locator(".arrows polyline").count()).toBe(4);
  await card("renewal").getByRole("button", { name: "Unfold" }).click();
  await card("renewal.steps.1").click();
  // The agents are laid out again for a new step, and not for new text.
  await page.evaluate(() => {
    const post = Reflect.get(Worker.prototype, "postMessage");
    window.layouts = 0;
    Worker.prototype.postMessage = function (...message) {
      window.layouts += 1;
      post.apply(this, message);
    };
  });
  await fill("bot", "Which one?");
  await expect.poll(() => card("renewal.steps.1").innerText()).toContain("Which one?");
  expect(await page.evaluate(() => window.layouts)).toBe(0);
  await button("user", "Steps").click();
  await expect.poll(() => page.evaluate(() => window.layouts)).toBe(1);
  await button("llm agent", "Agents").click();
  await fill("agent", "events");
  const after = await saved("library.yaml");
  expect(after).toContain(before.replace("Which book is it?\n", "Which one?\n    - user\n"));
  expect(parse(after).events.type).toBe("llm agent");

  await button("renewal.title", "Variables").click();
  await expect
    .poll(() =>
      page
        .getByRole("region", { name: /^Where/ })
        .getByText("read", { exact: true })
        .count(),
    )
    .toBe(2);
  await page.getByRole("tab", { name: "TypeScript" }).click();
  await page.getByText("Generated by spexc from library.yaml").waitFor();
});

test("of a workflow of 1,500 lines, only what is in sight is drawn, and it can be edited", async (context) => {
  const round = (n) => [
    { task: { name: `draft ${n}`, instruction: "Improve {{prev_output}}", save_as: "text" } },
    { if: { condition: "text", then: [{ task: { instruction: "Check {{text}}" } }] } },
  ];
  const text = workflow([...Array.from({ length: 167 }, (_, n) => round(n)).flat(), { return: "text" }]);
  expect(text.split("\n").length).toBeGreaterThan(1500);
  const { page, card, cursorTo, saved, settled } = await openEditor(context, { "long.yaml": text });
  await settled();
  await page.getByRole("tree").press("End");
  await card("335").waitFor();
  expect(await page.locator(".react-flow__node").count()).toBeLessThan(40);

  await cursorTo("name: draft 166");
  await page.keyboard.type(" at last");
  await expect.poll(() => card("333").innerText()).toContain("draft 166 at last");
  await page.getByRole("tree").press("Delete");
  expect(await saved("long.yaml")).toBe(text.replace(/  - task:\n +name: draft 166\n.*\n.*\n/, ""));
});
