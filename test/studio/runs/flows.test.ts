import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { contentsSeen, DOCS, READ_EACH } from "../../support/documents.js";
import { workflow } from "../../support/project.js";
import { openRuns, REVIEW, sharedRuns } from "./support.js";

const open = sharedRuns();

test("starts a run, lights the graph as it goes, and shows each step", async (context) => {
  const studio = await openRuns(context, REVIEW);
  const { page } = studio;
  await page.getByText("No runs yet").waitFor();
  const release = studio.hold("Judge");
  await studio.start({ topic: "tides" });
  await studio.expectLit("2.*.1", "running");
  await studio.expectLit("1", "done");
  await studio.row("2.3.1").click();
  await expect.poll(() => studio.textOf("The step")).toMatch(/Prompt\s+Judge the structure of: Tides/);
  release();
  await studio.expectStatus("done");
  await studio.button("Show everything").click();
  for (const id of ["2.*.1", "3", "4", "5"]) await studio.expectLit(id, "done");
  await studio.button("Back to the overview").click();
  expect(await studio.textOf("The run")).toMatch(/Result\s+Publish it as it is\.[^]*topic\s+tides/);
  expect(await page.locator(".run-header .figures").innerText()).toMatch(
    /Calls\s+5\s+Tokens\s+75\s+Cost\s+\$0\.0002/,
  );

  const [draft, first, last] = await Promise.all(
    ["1", "2.1.1", "2.3.1"].map((id) => studio.row(id).locator(".bar").boundingBox()),
  );
  expect(last.x).toBeLessThan(first.x + first.width);
  expect(first.x).toBeGreaterThan(draft.x);

  await page.locator('[data-step="2.*.1"]').click();
  await studio.button("Next iteration").click();
  await expect
    .poll(() => studio.textOf("The step"))
    .toMatch(
      /10 in, 5 out · \$[^]*Judge the facts of: Tides rise[^]*Reply\s+It holds up\.[^]*Reads\s+side\s+facts\s+draft\s+Tides rise/,
    );
  await studio.row("2.3.1").click();
  await page.keyboard.press("ArrowDown");
  await expect.poll(() => studio.textOf("The step")).toMatch(/Sets\s+count\s+3/);
  await studio.row("2").click();
  await expect.poll(() => studio.textOf("The step")).toMatch(/Sets\s+notes\s+\[\s+"It holds up\.",/);
  await studio.row("4").click();
  await expect.poll(() => studio.textOf("The step")).toMatch(/Sets\s+verdict\s+Publish it as it is\./);
});

test("shows a reply as it streams, and as text even when a failure quotes it", async (context) => {
  let finish;
  const respond = (response) => {
    const send = (choice) =>
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    send({ delta: { role: "assistant", content: "<b>Tides</b> `rise`" } });
    finish = () => {
      send({ delta: { content: " twice." }, finish_reason: "stop" });
      response.end("data: [DONE]\n\n");
    };
  };
  const steps = [{ task: { instruction: "Write", save_as: "draft" } }, { fail: "Not {{draft}}" }];
  const studio = await openRuns(context, { "a.yaml": workflow(steps) }, () => ({ respond }));
  await studio.start();
  await studio.row("1").click();
  await expect.poll(() => studio.textOf("The step")).toMatch(/Reply so far\s+<b>Tides<\/b> `rise`/);
  finish();
  await studio.expectStatus("failed");
  await expect.poll(() => studio.textOf("The step")).toMatch(/Reply\s+<b>Tides<\/b> `rise` twice\./);
  await expect.poll(() => studio.textOf("The step")).not.toContain("so far");
  await studio.row("2").click();
  const failure = studio.page.getByRole("region", { name: "The step" }).getByRole("alert");
  await expect.poll(() => failure.innerText()).toContain("Not <b>Tides</b> `rise` twice.");

  await studio.stop();
  await studio.page.getByText("server has stopped").waitFor();
  await studio.page.waitForEvent("requestfailed", (request) => request.url().includes("/runs/run"));
  await studio.page.waitForEvent("requestfailed", (request) => request.url().includes("/runs/run"));
  expect(await failure.count()).toBe(1);
});

test("a prompt that is being edited survives a stray click, and never replaces one changed on disk", async (context) => {
  const studio = await open(context, { "a.yaml": workflow([{ task: { instruction: "Write" } }]) });
  const { page } = studio;
  await studio.start();
  await studio.expectStatus("done");
  await studio.row("1").click();
  await studio.button("Edit and replay").click();
  await page.getByRole("dialog").getByRole("textbox").fill("Mine");
  await page.getByRole("dialog").click({ position: { x: 5, y: 100 } });
  writeFileSync(studio.path("a.yaml"), studio.read("a.yaml").replace("Write", "Theirs"));
  await studio.button("Save and replay").click();
  expect(await page.getByRole("dialog").getByRole("alert").innerText()).toContain(
    "a.yaml has changed since this run",
  );
  expect(await page.getByRole("dialog").getByRole("textbox").inputValue()).toBe("Mine");
  expect([studio.read("a.yaml").includes("Theirs"), studio.prompts()]).toEqual([true, ["Write"]]);
});

test("follows a run of the command line, and resumes it after it is killed", async (context) => {
  const studio = await openRuns(context, REVIEW);
  const release = studio.hold("Merge");
  const running = studio.cli("review.yaml", "--param", "topic=tides", "--run-dir", "out/first");
  await studio.expectStatus("running");
  await studio.expectLit("4", "running");
  await expect.poll(() => studio.prompts()).toHaveLength(5);
  running.child.kill("SIGKILL");
  await studio.expectStatus("crashed");
  release();
  await studio.button("Resume").click();
  await studio.expectStatus("done");
  expect(studio.prompts().slice(4)).toEqual([
    expect.stringMatching(/^Merge/),
    expect.stringMatching(/^Merge/),
  ]);
  // A new hash would mean that the program counts as changed.
  expect(studio.read("out/first/journal.jsonl").match(/"program":/g)).toHaveLength(1);
});

test("stops a run, and one that the studio is running when it is closed can be resumed", async (context) => {
  const studio = await openRuns(context, REVIEW);
  const release = studio.hold("Judge");
  await studio.start({ topic: "tides" });
  await studio.expectLit("2.*.1", "running");
  await studio.button("Stop").click();
  await studio.expectStatus("interrupted");
  await studio.button("Resume").click();
  await studio.expectStatus("running");
  await studio.stop();
  release();
  expect((await studio.spexc(["runs"])).stdout).toContain("interrupted");
  expect((await studio.cli("review.yaml", "--resume")).stdout).toBe("Publish it as it is.\n");
  expect(studio.prompts().filter((prompt) => prompt.startsWith("Write"))).toHaveLength(1);
});

const ASKING = {
  "ask.yaml": workflow(
    [
      { input: { prompt: "Which file should hold the note?", save_as: "file" } },
      { task: { name: "save", instruction: "Save {{file}}" } },
    ],
    { name: "notes", config: { enabled_tools: ["fs_write"], approve: ["fs_write"] } },
  ),
};
const MARKUP = '<img src="x" onerror="document.title=1"><b>bold</b>';
const writer = ({ messages }) =>
  messages.at(-1).role === "tool"
    ? MARKUP
    : { call: { name: "fs_write", arguments: { path: "a.md", content: MARKUP } } };

test.for(["the studio", "the command line"])(
  "answers the questions of a run that %s started",
  async (starter, context) => {
    const studio = await openRuns(context, ASKING, writer);
    const { page } = studio;
    if (starter === "the studio") await studio.start();
    else expect((await studio.cli("ask.yaml")).code).toBe(3);
    await studio.expectLit("1", "paused");
    await page.getByLabel("Answer to 1#1").fill("a.md");
    await page.keyboard.press("Enter");
    await studio.button("yes").click();
    await studio.expectStatus("done");
    expect(studio.prompts()[0]).toBe("Save a.md");

    await studio.row("2").click();
    await expect
      .poll(() => studio.textOf("The step"))
      .toMatch(/Calls fs_write[^]*Answer\s+yes[^]*Arguments[^]*"size": 51/);
    expect(await page.locator('.passage[data-kind="reply"] pre').last().innerText()).toBe(MARKUP);
    expect(await page.locator("main :is(img, b)").count()).toBe(0);
  },
);

test("shows a failure on its step, and resumes past it and past a budget", async (context) => {
  const studio = await open(context, REVIEW, (_, index) =>
    index === 0 ? { status: 400, say: "no such luck" } : undefined,
  );
  const { page } = studio;
  await studio.start({ topic: "tides" }, { "Max calls": "2" });
  await studio.expectStatus("failed");
  await studio.expectLit("1", "failed");
  expect(await page.locator(".banner").innerText()).toMatch(/^Step 1 failed: .*no such luck/);
  await studio.button("Resume").click();
  await studio.expectStatus("paused");
  await studio.button("Resume").click();
  await page.getByRole("dialog").getByLabel("Max calls").fill("9");
  await page.keyboard.press("Enter");
  await studio.expectStatus("done");
});

test("edits a prompt in a module, pays for that step alone, and compares the two runs", async (context) => {
  const studio = await openRuns(context, REVIEW);
  const { page } = studio;
  await studio.start({ topic: "tides" });
  await studio.expectStatus("done");
  await studio.row("4.1").click();
  await studio.button("Edit and replay").click();
  await page.getByRole("dialog").getByRole("textbox").fill("Shorten these {{count}} notes: {{notes}}");
  await studio.submit("Save and replay");
  await studio.expectStatus("done");
  await studio.button("Show everything").click();
  await studio.expectLit("1", "replayed");
  expect(studio.prompts().slice(5)).toEqual([expect.stringMatching(/^Shorten these 3 notes/)]);
  expect(studio.read("modules/merge.yaml")).toBe(
    REVIEW["modules/merge.yaml"].replace("Merge these", "Shorten these"),
  );

  await page.getByLabel("Compare with").selectOption({ index: 1 });
  await page.getByText("1 of 5 steps differ").waitFor();
  const marked = (tag) => page.getByRole("region", { name: "Differences" }).locator(tag).allInnerTexts();
  expect((await marked("ins")).join(" ")).toContain("today");
  await studio.row("4.1").click();
  await expect
    .poll(async () => [(await marked("del"))[0], (await marked("ins"))[0]])
    .toEqual(["Merge", "Shorten"]);
  await page.getByLabel("Show all").check();
  await expect.poll(() => page.getByRole("listbox").getByRole("option").count()).toBe(5);

  await page.reload();
  await page.getByText("1 of 5 steps differ").waitFor();
  await page.getByRole("complementary", { name: "Runs" }).locator(".row").last().click();
  await expect.poll(() => studio.textOf("The run")).toContain("The program has been edited since.");
});

test("says why a run cannot start, keeps what was typed, and makes no folder", async (context) => {
  const studio = await open(context, {
    "a.yaml": workflow([{ fail: "{{n}}" }], { inputs: { n: "integer" } }),
  });
  await studio.start({ "n integer": "many" });
  await expect.poll(() => studio.page.getByRole("dialog").getByRole("alert").innerText()).toContain("many");
  expect(await studio.page.getByLabel("n integer").inputValue()).toBe("many");
  expect((await studio.spexc(["runs"])).stderr).toContain("There are no runs");
});

test("puts only the rows in sight on the page, for a run of 10,000 calls", async (context) => {
  const steps = [{ task: { instruction: "Count {{n}}" } }];
  const studio = await open(context, {
    "many.yaml": workflow([{ for_each: { variable: "n", in: "range(10000)", steps } }]),
    "replies.json": '{"*": "ok"}',
  });
  const { page } = studio;
  await studio.start({}, { "Scripted replies": "replies.json" });
  await studio.expectStatus("done");
  await page.getByRole("listbox").press("End");
  await expect.poll(() => studio.textOf("The step")).toMatch(/Count 9999[^]*Reads\s+n\s+9999/);
  expect(await studio.row("1.10000.1").getAttribute("aria-selected")).toBe("true");
  expect(await page.getByRole("listbox").getByRole("option").count()).toBeLessThan(50);
  await page.keyboard.press("Home");
  await page.keyboard.press("ArrowLeft");
  await expect.poll(() => page.getByRole("listbox").getByRole("option").count()).toBe(1);
});

test("starts a run with the files that were chosen", async (context) => {
  const studio = await open(context, { "read.yaml": workflow(READ_EACH, DOCS) }, contentsSeen);
  await studio.button("New run").first().click();
  const files = ["A", "B"].map((word) => ({
    name: `${word}; 1.txt`,
    mimeType: "text/plain",
    buffer: Buffer.from(`DOC_${word}`),
  }));
  await studio.page.getByRole("dialog").getByLabel("docs").setInputFiles(files);
  await studio.page.locator("input[type=file]:valid").waitFor();
  await studio.submit("Start");
  await studio.expectStatus("done");
  expect(await studio.textOf("The run")).toMatch(/DOC_A[^]*DOC_B[^]*A; 1\.txt/);
});
