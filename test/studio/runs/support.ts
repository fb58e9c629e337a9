import { expect } from "vitest";
import { lastText, startModelServer } from "../../support/model-server.js";
import { PATIENCE_MS } from "../../support/processes.js";
import { openStudio, sharedStudio } from "../../support/studio.js";

export const REVIEW = {
  "review.yaml": `name: review
goal: Review a draft from several sides
config: { enabled_tools: [] }
inputs: { topic: string, tone: plain | formal }
parameters: { tone: plain, sides: [style, facts, structure] }
workflow:
  - task:
      name: draft
      # Keep this short.
      instruction: "Write about {{topic}} in a {{tone}} tone"
      save_as: draft
  - for_each:
      variable: side
      in: sides
      collect: notes
      steps:
        - task:
            name: critique
            instruction: "Judge the {{side}} of: {{draft}}"
  - set_variable: { name: count, value: "len({{notes}})" }
  - call: { module: modules/merge.yaml, parameters: { notes: "{{notes}}", count: "{{count}}" }, save_as: verdict }
  - return: verdict
`,
  "modules/merge.yaml": `name: merge
goal: Merge notes
parameters: { notes: "\${NOTES}", count: "\${COUNT}" }
workflow:
  - task:
      instruction: |
        Merge these {{count}} notes: {{notes}}
`,
};

const REPLIES = {
  Write: "Tides rise twice a day, pulled by the Moon.",
  Judge: "It holds up.",
  Merge: "Publish it as it is.",
  Shorten: "Publish it today.",
};

/** The studio's Runs view in a process of its own, for a test that stops it. */
export function openRuns(context, files, answer?) {
  return runsIn(openStudio, context, files, answer);
}

/** Gives an `openRuns` whose tests share one server and one Chromium. */
export function sharedRuns() {
  const open = sharedStudio();
  return (context, files, answer?) => runsIn(open, context, files, answer);
}

/** With a model whose replies can be held back. */
async function runsIn(open, context, files, answer) {
  const holds = new Map();
  const model = await startModelServer(async (body, index) => {
    const [word] = String(lastText(body)).split(" ");
    await holds.get(word);
    return answer?.(body, index) ?? REPLIES[word] ?? "ok";
  });
  context.onTestFinished(() => model.close());
  const env = Object.entries(model.env).map(([name, value]) => `${name}=${value}\n`);
  const studio = await open(context, { ...files, ".env": env.join("") });
  const { page } = studio;
  await page.getByRole("tab", { name: "Runs" }).click();
  const button = (name) => page.getByRole("button", { name, exact: true });
  const self = {
    ...studio,
    model,
    button,
    /** Holds the replies to prompts that start with this word, until what it gives is called. */
    hold(word) {
      let release;
      holds.set(word, new Promise((resolve) => (release = resolve)));
      return release;
    },
    prompts: () => model.requests.map(lastText),
    row: (id) => page.locator(`[data-row="${id}"]`),
    textOf: (name) => page.getByRole("region", { name, exact: true }).innerText(),
    expectStatus: (status) =>
      expect
        .poll(async () => (await page.locator(".run-header [role=status]").innerText()).trim())
        .toBe(status),
    expectLit: (id, state) =>
      expect
        .poll(async () => {
          const box = page.locator(`.box:has(> [data-step="${id}"])`);
          // Only the cards in view are on the page.
          if ((await box.count()) === 0) await button("Show everything").click();
          return await box.evaluateAll((boxes) => boxes.map(({ dataset }) => dataset.tone));
        })
        .toEqual([state]),
    show: (run) => page.goto(`${studio.url}#${new URLSearchParams({ view: "runs", run }).toString()}`),
    async post(route, data) {
      const response = await page.request.post(studio.url.replace("/?", `/api/runs/${route}?`), { data });
      expect(response.ok(), await response.text()).toBe(true);
      return await response.json();
    },
    async secondTab() {
      const other = await page.context().browser().newPage();
      context.onTestFinished(() => other.close());
      other.setDefaultTimeout(PATIENCE_MS);
      await other.goto(page.url());
      return other;
    },
    shownRun: () => new URLSearchParams(new URL(page.url()).hash.slice(1)).get("run"),
    expectRow: (id, status) =>
      expect.poll(() => self.row(id).getByRole("img").getAttribute("aria-label")).toBe(status),
    /** Each row as its id and its status. */
    rows: () =>
      page
        .locator(".timeline [data-row]")
        .evaluateAll((rows) =>
          rows.map((row) => `${row.dataset.row} ${row.querySelector("[role=img]").ariaLabel}`),
        ),
    cli: (...args) => studio.spexc(["run", ...args], { env: model.env }),
    /** Until a dialog has its answer, the page behind it shows the run before, and takes no key. */
    async submit(name, refusal?) {
      const dialog = page.getByRole("dialog");
      await dialog.getByRole("button", { name, exact: true }).click();
      if (refusal) await dialog.getByRole("alert").getByText(refusal).waitFor();
      else await page.locator("dialog:not(:has([role=alert]))").waitFor({ state: "detached" });
    },
    async start(inputs = {}, settings = {}) {
      await button("New run").first().click();
      const dialog = page.getByRole("dialog");
      for (const [name, value] of Object.entries(inputs)) await dialog.getByLabel(name).fill(value);
      if (Object.keys(settings).length > 0) await dialog.getByText("Model and budget").click();
      for (const [name, value] of Object.entries(settings)) await dialog.getByLabel(name).fill(value);
      await self.submit("Start");
    },
  };
  return self;
}
