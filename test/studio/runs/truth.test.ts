import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { lastText } from "../../support/model-server.js";
import { workflow } from "../../support/project.js";
import { task } from "../../support/runs.js";
import { sharedRuns } from "./support.js";

const open = sharedRuns();

const REFUSAL = { status: 400, say: "no such luck" };
const failOn = (pattern) => (body) => (pattern.test(lastText(body)) ? REFUSAL : undefined);
const eachOf = (count, steps, rest = {}) => [
  { let: { tickets: `["ticket-" + str(n) for n in range(${count})]` } },
  { for_each: { variable: "ticket", in: "tickets", concurrency: 4, steps, ...rest } },
];
const bannerOf = ({ page }) => page.locator(".run > .banner").innerText();

test("a run of the command line opens on the one item that failed, and names it", async (context) => {
  const steps = eachOf(2000, [{ let: { loud: "ticket.upper()" } }, task("Rate {{loud}}")]);
  const studio = await open(context, { "a.yaml": workflow(steps) }, failOn(/TICKET-40$/));
  await studio.cli("a.yaml", "--run-dir", "failed");
  await studio.show("failed");
  await expect
    .poll(() => bannerOf(studio))
    .toMatch(/^Step 2\.41\.2 failed on the item “ticket-40”: .*no such luck/);
  await studio.expectRow("2.41.2", "failed");
  await expect
    .poll(() => studio.textOf("The step"))
    .toMatch(/no such luck[^]*ticket-40[^]*Prompt\s+Rate TICKET-40/);

  await studio.page.getByRole("listbox").press("End");
  const last = await studio.page.locator("[data-row][aria-selected=true]").getAttribute("data-row");
  expect(Number(last.split(".")[1])).toBeLessThanOrEqual(studio.prompts().length + 4);
  expect((await studio.rows()).join()).not.toContain("paused");
  await studio.button("Show everything").click();
  await studio.page.locator('[data-step="2.*.2"]').click();
  expect(await studio.row("2.41.2").getAttribute("aria-selected")).toBe("true");
});

test("a `fail` in one item is shown on that step of that item", async (context) => {
  const check = { if: { condition: 'ticket == "ticket-5"', then: [{ fail: "Not {{ticket}}" }] } };
  const studio = await open(context, { "a.yaml": workflow(eachOf(9, [task("Rate {{ticket}}"), check])) });
  await studio.start();
  await expect
    .poll(() => bannerOf(studio))
    .toMatch(/^Step 2\.6\.2\.then\.1 failed on the item “ticket-5”: Not ticket-5/);
  expect(studio.read(`${studio.shownRun()}/journal.jsonl`)).toContain('"failedStep":"2.6"');
});

test("an old run keeps the values and the prompt that it had", async (context) => {
  const steps = [{ let: { style: "tone" } }, task("Write in a {{style}} tone")];
  const text = workflow(steps, { parameters: { tone: "plain" } });
  const studio = await open(context, { "a.yaml": text }, () => REFUSAL);
  await studio.start();
  await studio.expectStatus("failed");
  studio.write("a.yaml", text.replace("plain", "formal").replace("Write", "Sing"));
  await studio.page.reload();
  await expect
    .poll(() => studio.textOf("The step"))
    .toMatch(/Prompt\s+Write in a plain tone[^]*style\s+plain/);
  await studio.button("Back to the overview").click();
  expect(await studio.textOf("The run")).toContain("The program has been edited since.");
  expect(await studio.page.locator("main").innerText()).not.toMatch(/formal|Sing/);
});

test("a run of the first release says what is unknown", async (context) => {
  const fixture = (name) => readFileSync(`test/fixtures/run-failed-format-1/${name}`, "utf8");
  const studio = await open(context, {
    "rate.yaml": fixture("workflow.yaml").replace("tone: plain", "tone: formal"),
    "old/journal.jsonl": fixture("journal.jsonl"),
  });
  await studio.show("old");
  await expect.poll(() => bannerOf(studio)).toContain("The journal does not say which step failed.");
  await studio.page
    .getByText("Its graph, its variables and the steps that made no call are unknown.")
    .waitFor();
  expect(await studio.rows()).toEqual(["1 done", "1.1.1 done", "1.3.1 done"]);
  await studio.row("1.3.1").click();
  await expect
    .poll(() => studio.textOf("The step"))
    .toMatch(/Rate refund in a plain tone[^]*Its variables are unknown/);
  expect(await studio.page.locator("main").innerText()).not.toContain("formal");
});

test("marks and counts the failures that a run went on after, and jumps between them", async (context) => {
  const steps = [
    task("Flaky", { retry: 1 }),
    ...eachOf(3, [task("Rate {{ticket}}", { on_error: [{ continue: null }] }), { increment: "rated" }]),
    {
      for_each: {
        variable: "n",
        in: [1, 2],
        failures: "lost",
        steps: [task("Check {{n}}"), { increment: "checked" }],
      },
    },
    { return: "[rated, checked, len(lost)]" },
  ];
  let tries = 0;
  const studio = await open(context, { "a.yaml": workflow(steps).replace("concurrency: 4", "") }, (body) =>
    lastText(body) === "Flaky" && (tries += 1) === 1 ? REFUSAL : failOn(/ticket-1|Check 2/)(body),
  );
  const { page } = studio;
  await page.setViewportSize({ width: 1440, height: 1600 });
  await studio.start();
  await studio.expectStatus("partial");
  await expect
    .poll(studio.rows)
    .toEqual(
      [
        "1 recovered, 1.try2 done, 2 done, 3 recovered, 3.1 done, 3.1.1 done, 3.1.2 done",
        "3.2.1 recovered, 3.2.1.catch.1 done, 3.3 done, 3.3.1 done, 3.3.2 done",
        "4 recovered, 4.1 done, 4.1.1 done, 4.1.2 done, 4.2 failed, 4.2.1 failed, 5 done",
      ].flatMap((line) => line.split(", ")),
    );
  expect(await studio.row("3").innerText()).toContain("×3, 1 failed");
  await studio.button("Show everything").click();
  expect(await page.locator('[data-step="4"]').innerText()).toContain("×2, 1 failed");
  await studio.expectLit("3.*.1", "recovered");

  const selected = () => page.locator("[data-row][aria-selected=true]").getAttribute("data-row");
  expect(await selected()).toBe("4.2.1");
  await studio.button("Next failure").click();
  expect(await selected()).toBe("1");
  await page.getByRole("listbox").press("f");
  expect(await selected()).toBe("3.2.1");
  await page.getByText("Failure 2 of 3").waitFor();
  await expect.poll(() => studio.textOf("The step")).toMatch(/no such luck[^]*Prompt\s+Rate ticket-1/);
  await page.keyboard.press("Shift+F");
  expect(await selected()).toBe("1");
});

test("shows what a step saved although nothing reads it", async (context) => {
  const steps = [
    task("Write", { save_as: "draft" }),
    { call: { module: "echo.yaml", save_as: "echoed" } },
    { for_each: { variable: "n", in: [1], collect: "notes", steps: [task("Judge {{n}}")] } },
    { set_variable: { name: "count", value: 3 } },
    { return: "1" },
  ];
  const studio = await open(context, {
    "a.yaml": workflow(steps),
    "echo.yaml": workflow([task("Merge")], { name: "echo" }),
  });
  await studio.start();
  await studio.expectStatus("done");
  await studio.expectRow("5", "done");
  const sets = { 1: /draft\s+Tides/, 2: /echoed\s+Publish/, 3: /notes\s+\[\s+"It holds/, 4: /count\s+3/ };
  for (const [id, set] of Object.entries(sets)) {
    await studio.row(id).click();
    await expect.poll(() => studio.textOf("The step")).toMatch(new RegExp(`Sets\\s+${set.source}`));
  }
});

test("a replay keeps the budget, and a resume needs a larger one", async (context) => {
  const text = workflow([task("One", { save_as: "one" }), task("Two {{one}}")]);
  const studio = await open(context, { "a.yaml": text });
  const { page } = studio;
  await studio.start({}, { "Max calls": "1" });
  await studio.expectStatus("paused");
  const first = studio.shownRun();
  studio.write("a.yaml", text.replace("One", "Uno"));
  await studio.button("Replay").click();
  await expect.poll(studio.shownRun).not.toBe(first);
  await page.getByText("· a replay").waitFor();
  await studio.expectStatus("paused");
  expect(studio.prompts()).toEqual(["One", "Uno"]);

  await studio.button("Resume").click();
  await studio.submit("Resume", "Give a larger limit: the budget of 1 call is spent");
  await page.getByRole("dialog").getByLabel("Max calls").fill("2");
  await studio.submit("Resume");
  await studio.expectStatus("done");
});

test("edits the step that ran, wherever it has moved, and a mistake leaves the file as it was", async (context) => {
  const steps = [task("Write", { save_as: "draft" }), task("Judge {{draft}}"), task("Merge")];
  const studio = await open(context, { "a.yaml": workflow(steps) });
  const { page } = studio;
  await studio.start();
  await studio.expectStatus("done");
  const moved = workflow([task("Greet"), ...steps]).replaceAll("\n", "\r\n");
  studio.write("a.yaml", moved);
  const edit = async (text) => {
    await studio.button("Edit and replay").click();
    expect(await page.getByRole("dialog").getByRole("textbox").inputValue()).toBe("Judge {{draft}}");
    await page.getByRole("dialog").getByRole("textbox").fill(text);
  };
  await studio.row("2").click();
  await edit("Judge {{daft}}");
  await studio.submit("Save and replay", "There is no variable");
  await studio.button("Cancel").click();
  expect(studio.read("a.yaml")).toBe(moved);

  await edit("Shorten {{draft}}");
  await studio.submit("Save and replay");
  await page.getByText("· a replay").waitFor();
  await studio.expectStatus("done");
  expect(studio.read("a.yaml")).toBe(moved.replace("Judge", "Shorten"));

  await page.getByLabel("Compare with").selectOption({ index: 1 });
  await page.getByText("2 of 4 steps differ").waitFor();
  await page.getByLabel("Show all").check();
  expect((await page.getByRole("listbox").innerText()).replace(/\s+/g, " ")).toMatch(
    /^1 task only after .* 1 → 2 task same .* 2 → 3 task different request .* 3 → 4 task same/,
  );
});
