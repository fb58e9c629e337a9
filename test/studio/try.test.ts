import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lastText } from "../support/model-server.js";
import { REVIEW, sharedRuns } from "./runs/support.js";

const openRuns = sharedRuns();

async function open(context, files, answer?) {
  const studio = await openRuns(context, files, answer);
  const { page } = studio;
  const region = (name) => page.getByRole("region", { name, exact: true });
  const post = async (route, data) =>
    await (await page.request.post(studio.url.replace("/?", `/api/try/${route}?`), { data })).json();
  return {
    ...studio,
    region,
    post,
    /** The step of `main.yaml` that begins with this text. */
    subject(text, rest = {}, file = "main.yaml") {
      const from = studio.read(file).indexOf(text);
      return {
        file: "main.yaml",
        texts: {},
        step: { file, from, to: from + 99, id: "" },
        typed: {},
        ...rest,
      };
    },
    async tryStep(file, id) {
      await page.getByRole("tab", { name: "Editor" }).click();
      await page.getByRole("button", { name: file }).first().click();
      await page.locator(`[data-step="${id}"]`).click();
      await studio.button("Try").press("Enter");
    },
    expectRequest: (text) =>
      region("Request").and(page.locator("[aria-busy=false]")).getByText(text).waitFor(),
    save: async () => {
      await page.keyboard.press("Control+s");
      await studio.button("Saved").waitFor();
    },
  };
}

test("a step runs alone on two models with a run's variables, and its result is kept", async (context) => {
  const studio = await open(context, REVIEW);
  const { page, button, model } = studio;
  await studio.cli("review.yaml", "--param", "topic=tides", "--run-dir", "first");
  const [journal, before] = [studio.read("first/journal.jsonl"), model.requests.length];
  await studio.tryStep("review.yaml", "2.*.1");
  await page.getByText("Give a value for draft.").waitFor();
  await page.getByLabel("Variables from").selectOption("first");
  await page.getByLabel("Iteration").selectOption("2.2.1");
  await studio.expectRequest("Judge the facts of: Tides rise twice a day");

  // Run takes the prompt that is still being typed, and a variable that the recorded step did not read.
  const instruction = page.locator(".form").getByLabel("instruction", { exact: true });
  await page.getByLabel("Models").fill("gpt-4.1-mini, gpt-4.1");
  await instruction.fill("Judge {{topic}} for {{side}}.");
  await button("Run").dblclick();
  await expect.poll(() => button("Keep as test").count()).toBe(2);
  expect(
    model.requests
      .slice(before)
      .map((body) => `${body.model} ${lastText(body)}`)
      .toSorted(),
  ).toEqual(["gpt-4.1 Judge tides for facts.", "gpt-4.1-mini Judge tides for facts."]);
  expect(await page.getByRole("article", { name: "gpt-4.1", exact: true }).innerText()).toMatch(
    /\$0\.0[^]*It holds up/,
  );

  await button("Keep as test").first().click();
  await page.getByText("Added the test to review.test.yaml").waitFor();
  await button("Undo").click();
  await studio.save();
  expect(existsSync(join(studio.dir, "review.test.yaml"))).toBe(false);
  await button("Redo").click();
  await button("Keep as example").first().press("Enter");
  await expect.poll(() => page.getByText("Earlier prompt or values").count()).toBe(2);
  await studio.expectRequest("It holds up.");
  await studio.save();
  expect(studio.read("review.yaml")).toMatch(
    /examples:\s+- topic: tides\s+side: facts\s+expected: It holds up\./,
  );
  expect((await studio.spexc(["test", "review.yaml"])).stdout).toContain("ok      step critique, case 1");
  studio.write("review.yaml", studio.read("review.yaml").replace("Judge {{topic}}", "Rate {{topic}}"));
  expect((await studio.spexc(["test", "review.yaml"])).stdout).toContain("FAILED  step critique, case 1");
  expect(studio.read("first/journal.jsonl")).toBe(journal);

  await page.keyboard.press("Escape");
  await page.getByRole("tree").waitFor();
  await expect.poll(() => page.locator(":focus").innerText()).toContain("Try");
});

const KEY = "sk-live-4f9a1c77e2b04d6a8c3e5b19d7f20a61";
const MAIN = {
  "main.yaml": `name: main
goal: Sort and answer
config: { enabled_tools: [fs_write] }
inputs: { note: string, doc: file }
workflow:
  - step: { name: greet, instruction: "Greet {{note}}" }
  - step: { name: follow, instruction: Go on }
  - call: { module: rate.yaml, parameters: { note: 7 } }
  - task: { name: act, instruction: "Act with \${SHOP_TOKEN}", enabled_tools: [fs_write] }
  - task: { name: look, instruction: Look, attach: doc }
`,
  "rate.yaml": `name: rate
goal: Rate
config: { enabled_tools: [] }
inputs: { note: integer }
workflow:
  - task:
      instruction: "Rate {{note}}"
      output: { score: integer }
      ensures: result.score > 1
      examples: rows.jsonl
`,
  "rows.jsonl": '{"note": 1, "expected": {"score": 2}}',
  "main.env": `SHOP_TOKEN=${KEY}\n`,
  "a.txt": "Attached words",
};

test("a try calls no tool, shows no secret, and pays once for one id", async (context) => {
  const call = { name: "fs_write", arguments: { path: "out.txt", content: KEY } };
  const { post, subject, model } = await open(context, MAIN, () => ({ call }));
  const asked = subject("task: { name: act", { id: "once" });
  const replies = await Promise.all([post("run", asked), post("run", asked), post("preview", asked)]);
  expect(replies[0]).toMatchObject({ calls: [{ name: "fs_write" }], spend: { calls: 1 } });
  expect(replies[0].value).toBeUndefined();
  expect(model.requests.map(lastText)).toEqual([`Act with ${KEY}`]);
  expect(JSON.stringify(replies)).not.toContain(KEY);
  expect(replies[2].request.messages.at(-1).text).toBe("Act with ${SHOP_TOKEN}");
});

test("a step gets a run's conversation and files, and a module's step its own typed variables", async (context) => {
  const answer = (body) => {
    const text = JSON.stringify(body.messages.slice(3));
    return !text.includes("Rate") ? "Hello" : `{"score": ${body.messages.length > 4 ? 4 : 1}}`;
  };
  const { post, subject, model, cli } = await open(context, MAIN, answer);
  await cli("main.yaml", "--param", "note=Ann", "--param", "doc=a.txt", "--run-dir", "first");
  for (const [name, text] of [
    ["step: { name: follow", "Go on"],
    ["task: { name: look", "Attached words"],
  ]) {
    const recorded = model.requests.find((body) => JSON.stringify(body.messages).includes(text));
    expect(await post("run", subject(name, { id: name, run: "first" }))).toMatchObject({
      value: { text: "Hello" },
    });
    expect(model.requests.at(-1).messages).toEqual(recorded.messages);
  }

  const rate = (note) => subject("task:", { id: `rate ${note}`, typed: { note } }, "rate.yaml");
  expect((await post("preview", rate("many"))).problem).toContain("note");
  expect(await post("run", rate("5"))).toMatchObject({
    replies: ['{"score": 1}', '{"score": 4}'],
    value: { text: '{\n  "score": 4\n}' },
  });
  const kept = { ...rate("5"), as: "example", examples: "rows.jsonl" };
  expect((await post("keep", kept)).text).toBe(
    `${MAIN["rows.jsonl"]}\n{"note": 5, "expected": {"score": 4}}\n`,
  );
  expect(await post("keep", { ...kept, as: "test" })).toMatchObject({
    text: expect.stringMatching(/step: "3.1"/),
  });
  const texts = { "rows.jsonl": '{"note": 2, "expected": {"score": 2}}' };
  expect((await post("keep", { ...kept, texts })).detail).toContain("changed since this result");
});
