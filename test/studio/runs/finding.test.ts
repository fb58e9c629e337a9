import { expect, test } from "vitest";
import { deployment } from "../../runtime/hosts/server/support.js";
import { lastText } from "../../support/model-server.js";
import { workflow } from "../../support/project.js";
import { task } from "../../support/runs.js";
import { openStudio } from "../../support/studio.js";
import { sharedRuns } from "./support.js";

const open = sharedRuns();

test("finds one of many runs by its input or its status, by keyboard, and Back skips none", async (context) => {
  const files = { "a.yaml": workflow([task("Rate {{ticket}}")], { inputs: { ticket: "string" } }) };
  const studio = await open(context, files, (body) =>
    lastText(body).endsWith("login") ? { status: 400 } : undefined,
  );
  const { page } = studio;
  const runs = {};
  for (const ticket of ["printer", "login", "refund"])
    runs[ticket] = await studio.post("start", { file: "a.yaml", inputs: { ticket } });
  const journal = () => studio.read(`${runs["printer"]}/journal.jsonl`);
  await expect.poll(journal).toContain('"kind":"end"');
  for (let copy = 0; copy < 197; copy += 1) studio.write(`copies/${copy}/journal.jsonl`, journal());
  const list = page.getByRole("complementary", { name: "Runs" });
  const labels = () => list.locator(".label").allInnerTexts();
  await list.getByText("200 runs", { exact: true }).waitFor();
  expect(await labels()).toHaveLength(50);

  await list.getByLabel("Search runs").fill("REFUND");
  await expect.poll(labels).toEqual(["ticket: refund"]);
  await list.getByText("1 of 200 runs").waitFor();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  expect(studio.shownRun()).toBe(runs["refund"]);

  await list.getByLabel("Search runs").fill("");
  await list.getByLabel("Filter by status").selectOption("failed");
  await expect.poll(labels).toEqual(["ticket: login"]);
  await list.locator(".row").click();
  await studio.expectStatus("failed");
  await page.goBack();
  await expect.poll(() => studio.textOf("The run")).toContain("refund");
});

const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

test("shows an attached picture, and any other file by its name", async (context) => {
  const steps = [task("Describe", { attach: ["photo", "notes"] })];
  const studio = await open(context, {
    "a.yaml": workflow(steps, { inputs: { photo: "file", notes: "file" } }),
  });
  const inputs = {
    photo: `data:image/png;name=dot.png;base64,${PIXEL}`,
    notes: `data:text/plain;name=notes.txt;base64,${btoa("Hello")}`,
  };
  await studio.show(await studio.post("start", { file: "a.yaml", inputs }));
  await studio.expectStatus("done");
  const widthIn = (part) => part.getByAltText("dot.png").evaluate((image) => image.naturalWidth);
  await expect.poll(() => widthIn(studio.page.getByRole("region", { name: "Inputs" }))).toBe(1);
  await studio.row("1").click();
  const prompt = studio.page.getByRole("figure", { name: "Prompt" });
  await expect.poll(() => widthIn(prompt)).toBe(1);
  expect(await prompt.innerText()).toContain("notes.txt");
});

test("shows the runs of a server's store, and sends their answers to the server", async (context) => {
  const steps = [
    { input: { prompt: "Which colour for {{room}}?", save_as: "colour" } },
    task("Paint {{colour}}"),
  ];
  const site = await deployment(
    context,
    { "a.yaml": workflow(steps, { inputs: { room: "string" } }) },
    { SPEXC_TOKEN: "0123456789abcdef0123" },
  );
  const server = await site.start(["--store", "store"]);
  const headers = { authorization: `Bearer ${site.env.SPEXC_TOKEN}` };
  const ids = [];
  for (const room of ["hall", "attic"])
    ids.push((await server.post("/v1/workflows/test/runs?wait=60", { inputs: { room } }, headers)).body.id);
  await server.post(`/v1/runs/${ids[1]}/cancel`, {}, headers);

  const args = ["--store", site.path("store"), "--server", server.url];
  const { page } = await openStudio(context, {}, { args, env: site.env });
  await page.getByRole("tab", { name: "Runs" }).click();
  await page.getByRole("img", { name: "cancelled" }).first().waitFor();
  await page.getByRole("button", { name: "Inbox 1" }).click();
  await page.getByText("Which colour for hall?").waitFor();
  await page.getByLabel("Answer to 1#1").fill("red");
  await page.keyboard.press("Enter");
  await page.getByText("Nothing waits for you").waitFor();
  expect((await server.get(`/v1/runs/${ids[0]}?wait=60`, headers)).body.status).toBe("done");

  await page.getByRole("button", { name: "room: hall" }).click();
  await page.locator('[data-step="2"]').click();
  await expect
    .poll(() => page.getByRole("region", { name: "The step" }).innerText())
    .toMatch(/Reads\s+colour\s+red/);
});
