import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { workflow } from "../../support/project.js";
import { task } from "../../support/runs.js";
import { sharedRuns } from "./support.js";

const open = sharedRuns();

const NOTE = 'Dear team,\nthe "tides" {rise}.\n';
const write = (path) => ({ tool: { name: "fs_write", arguments: { path, content: "{{note}}" } } });
const WRITING = workflow([write("a.md"), write("b.md")], {
  name: "notes",
  parameters: { note: NOTE },
  config: { approve: ["fs_write"] },
});
const ASKING = workflow(
  [{ input: { prompt: "Which colour?", default: "teal", save_as: "colour" } }, task("Paint {{colour}}")],
  {
    name: "paint",
  },
);

test("a double click approves one call, whose arguments are readable", async (context) => {
  const studio = await open(context, { "a.yaml": WRITING });
  const { page } = studio;
  await studio.start();
  await expect.poll(() => studio.textOf("Questions")).toContain(`path\na.md\ncontent\n${NOTE}`);
  await studio.button("yes").click();
  await expect.poll(() => studio.textOf("Questions")).toContain("b.md");
  // However late the second click comes, it finds the next question's button under the pointer.
  await studio.button("yes").click({ trial: true });
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await studio.button("no").click();
  await studio.expectStatus("failed");
  const written = (name) => existsSync(studio.path(`${studio.shownRun()}/workspace/${name}`));
  expect([written("a.md"), written("b.md")]).toEqual([true, false]);
});

test("shows a default, keeps a half-typed answer, and tells a second tab that its answer lost", async (context) => {
  const studio = await open(context, { "a.yaml": ASKING });
  const { page } = studio;
  await studio.start();
  const field = (on) => on.getByLabel("Answer to 1#1");
  expect(await field(page).getAttribute("placeholder")).toBe("teal (default)");
  await field(page).fill("crim");
  await page.getByRole("tab", { name: "Editor" }).click();
  await page.reload();
  await page.getByRole("tab", { name: "Runs" }).click();
  expect(await field(page).inputValue()).toBe("crim");

  const late = await studio.secondTab();
  await field(late).fill("mauve");
  await late.route("**/api/runs/run?*", (route) => route.fulfill({ json: null }));
  await field(page).fill("");
  await field(page).press("Enter");
  await studio.expectStatus("done");
  await field(late).press("Enter");
  await late.getByText("The question has been answered already").waitFor();
  await late.unrouteAll();
  await late.getByRole("button", { name: "Dismiss" }).waitFor();
  expect(await late.getByRole("region", { name: "Questions" }).innerText()).toMatch(
    /Your answer was not used[^]*mauve/,
  );
  expect(studio.prompts()).toEqual(["Paint teal"]);
  await studio.row("1").click();
  await expect.poll(() => studio.textOf("The step")).toMatch(/Default\s+teal[^]*Sets\s+colour\s+teal/);
});

test("the inbox has what every run waits for, and its answers resume them", async (context) => {
  const studio = await open(context, { "notes.yaml": WRITING, "paint.yaml": ASKING });
  const { page } = studio;
  expect((await studio.cli("notes.yaml")).code).toBe(3);
  await studio.post("start", { file: "paint.yaml" });
  await studio.post("start", { file: "paint.yaml", flags: { "budget-calls": "0" } });
  await page.getByRole("button", { name: "Inbox 3" }).click();
  await page.getByText("3 waiting").waitFor();
  await page.getByRole("article").last().getByRole("textbox").press("Enter");
  await page.getByText("It is paused, since the budget of 0 calls is spent").waitFor();
  await page.getByRole("textbox").fill("red");
  await page.keyboard.press("Enter");
  for (const name of ["a.md", "b.md"])
    await page.getByRole("article").filter({ hasText: name }).getByRole("button", { name: "yes" }).click();
  await page.getByText("1 waiting").waitFor();
  await expect.poll(studio.prompts).toEqual(["Paint red"]);
  await studio.button("Open the run").click();
  await studio.expectStatus("paused");
});
