// The studio in headless Chromium: its editor on a long workflow, and its Runs view on many runs and on a long one.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { folderOf, program } from "./compiler.mjs";
import { compare, node, printTable, rounded, SPEXC } from "./measure.mjs";

const ROUNDS = 11;
const RUNS = ".spexc/runs";

export const sections = { studio, "studio-runs": runs };

async function studio() {
  const text = program("edited", 60);
  const rows = await withStudio(folderOf({ "main.yaml": text }), measure);
  const lines = text.split("\n").length.toLocaleString("en");
  printTable(`The studio on ${lines} lines, in ms`, ["", "Median", "9 in 10 within"], rows);
}

/** Gives the action a new page, and the address of a studio that has just started. */
async function withStudio(folder, action) {
  const child = spawn(process.execPath, [SPEXC, "studio", folder]);
  const [url] = await once(child.stdout, "data");
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath });
  try {
    return await action(
      await browser.newPage({ viewport: { width: 1440, height: 900 } }),
      String(url).trim(),
    );
  } finally {
    await browser.close();
    child.kill();
  }
}

/** Each round has a new studio and a new browser, so nothing is cached but the disk. */
async function runs() {
  const many = await folderWithRun(5);
  const [name] = readdirSync(join(many, RUNS));
  for (let copy = 1; copy < 10_000; copy += 1)
    cpSync(join(many, RUNS, name), join(many, RUNS, `${name}${copy}`), { recursive: true });
  const long = await folderWithRun(20_000);
  const [failed] = readdirSync(join(long, RUNS));

  const timed = (folder, address, milestones) => () =>
    withStudio(folder, async (page, url) => {
      await page.goto(`${url}#view=runs${address}`, { waitUntil: "commit" });
      const times = {};
      for (const [name, [selector, text]] of Object.entries(milestones)) {
        const shown = await page.waitForFunction(
          ([selector, text]) =>
            document.querySelector(selector)?.textContent.match(text) && performance.now(),
          [selector, text],
          { timeout: 120_000 },
        );
        times[name] = await shown.jsonValue();
      }
      return times;
    });
  const figures = await compare(
    {
      "10,000 runs of 5 calls": timed(many, "", {
        "the list is shown": [".run-list .row:nth-child(20)", "rate"],
        "a search covers every run": [".run-list .count", "^10,000 runs$"],
      }),
      "A run of 20,000 calls": timed(long, `&run=${RUNS}/${failed}`, {
        "the failed step is selected": [
          '[data-row="1.20000.1"][aria-selected="true"] [aria-label="failed"]',
          "",
        ],
        "its prompt and replies are shown": ['[aria-label="The step"]', "Rate item 19999"],
        "its variables are shown": ['[aria-label="Reads"]', "19999"],
      }),
    },
    5,
  );
  const rows = Object.entries(figures).flatMap(([name, times]) =>
    Object.entries(times)
      .filter(([key]) => key !== "spentMs" && key !== "runs")
      .map(([until, ms]) => [name, until, rounded(ms)]),
  );
  printTable("The studio's Runs view, from entering the address, in ms", ["", "Until", "Median"], rows);
}

/** A run of this many calls, of which the last fails. */
async function folderWithRun(calls) {
  const task = { instruction: "Rate item {{n}}. " + "Some context. ".repeat(20), output: { note: "string" } };
  const cwd = folderOf({
    "main.yaml": JSON.stringify({
      name: "rate",
      goal: "Rate each item",
      config: { enabled_tools: [] },
      workflow: [{ for_each: { variable: "n", in: `range(${calls})`, steps: [{ task }] } }],
    }),
    "replies.json": JSON.stringify({
      "*": JSON.stringify({ note: "It holds up. ".repeat(20) }),
      [`1.${calls}.1`]: "No.",
    }),
  });
  await node([SPEXC, "run", "main.yaml", "--replies", "replies.json"], { cwd, mayFail: true });
  return cwd;
}

async function measure(page, url) {
  const samples = new Map();
  const note = (name, ...times) => samples.set(name, [...(samples.get(name) ?? []), ...times]);
  const shows = (selector, text = "") =>
    page.waitForFunction(
      ([selector, text]) => document.querySelector(selector)?.textContent.includes(text),
      [selector, text],
    );
  const settled = async () => {
    await shows('[role=tree][aria-busy="false"] [role=treeitem]');
    await page.waitForTimeout(600);
  };
  /** From the press of a key to the end of the first frame in which the page shows something. */
  const press = async (name, key, selector, text = "") => {
    await page.evaluate(
      ([selector, text]) => {
        globalThis.taken = new Promise((resolve) => {
          const look = (start) =>
            requestAnimationFrame(() =>
              document.querySelector(selector)?.textContent.includes(text)
                ? setTimeout(() => resolve(performance.now() - start))
                : look(start),
            );
          addEventListener("keydown", ({ timeStamp }) => look(timeStamp), { once: true });
        });
      },
      [selector, text],
    );
    await page.keyboard.press(key);
    note(name, await page.evaluate(() => globalThis.taken));
    await settled();
  };

  for (let round = 0; round < 5; round += 1) {
    await page.goto("about:blank");
    await page.goto(url);
    await shows("[role=treeitem]");
    note("From the address to the graph", await page.evaluate(() => performance.now()));
    await settled();
  }
  for (let round = 0; round < ROUNDS; round += 1) {
    await page.locator('[data-step="1"]').click();
    await press("Selecting the next step", "ArrowDown", '[aria-selected="true"][data-step="2"]');
    await press(
      "Adding a step, until the graph is laid out",
      "Control+d",
      '[aria-busy="false"] [aria-selected="true"][data-step="3"]',
    );

    await page.locator('[data-step="1"]').click();
    await page.locator(".cm-template").first().click();
    await press("A typed letter, in the text", "x", "body");
    await page.keyboard.press("Control+z");
    await settled();
    await press("A typed mistake, in the list of problems", "x", ".findings", "error");
    await page.keyboard.press("Control+z");
    await settled();
  }

  await page.mouse.move(500, 400);
  await page.evaluate(() => {
    const tick = (time) => {
      globalThis.frameTimes.push(time);
      requestAnimationFrame(tick);
    };
    globalThis.frameTimes = [];
    requestAnimationFrame(tick);
  });
  for (let turn = 0; turn < 200; turn += 1) await page.mouse.wheel(0, 100);
  const frames = await page.evaluate(() => globalThis.frameTimes);
  note("A frame while the graph scrolls", ...frames.slice(1).map((time, index) => time - frames[index]));

  return [...samples].map(([name, taken]) => {
    const sorted = taken.toSorted((a, b) => a - b);
    return [name, ...[0.5, 0.9].map((share) => rounded(sorted[Math.floor(sorted.length * share)]))];
  });
}
