import { randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { expect } from "vitest";
import { stringify } from "yaml";
import { launch } from "../../../support/browser.js";
import { listen, tunnel } from "../../../support/listen.js";
import { HOUR, LONG_TIMERS } from "../../../support/long-timers.mjs";
import { lastText } from "../../../support/model-server.js";
import { PATIENCE_MS } from "../../../support/processes.js";
import { site } from "../../../support/services.js";
import { eventually } from "../../../support/waiting.js";
import { cloakroom, REMINDING } from "./bots.js";
import { deployment } from "./support.js";

const TOKEN = "the-token-of-this-server";
const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

export const PHONE = { viewport: { width: 360, height: 640 }, isMobile: true, hasTouch: true };
export const HELLO = "How much shall I send?";

const FILES = {
  ...cloakroom(REMINDING),
  // It needs no model, and sends money on any "yes" to its question.
  "teller/agents.yml": stringify({
    main: {
      type: "flow agent",
      steps: [
        { bot: HELLO },
        { label: "listen" },
        "user",
        { label: "heard" },
        { if: 're.match("[0-9]+$", _user_input)', then: [{ next: "confirm" }] },
        { bot: "No money has moved." },
        { next: "listen" },
        { label: "confirm" },
        { set: { _amount: "_user_input" } },
        { bot: "Send ${_amount}?" },
        "user",
        { if: '_user_input != "yes"', then: [{ next: "heard" }] },
        { bot: "Sent ${_amount}." },
        { next: "listen" },
      ],
    },
  }),
  "teller/config.yml": stringify({
    bot_name: "teller_v2",
    page: { title: "Harbour <Bank>", color: "#fd0", url: "https://bank.example/help" },
  }),
  "clerk.yml": stringify({
    main: { type: "flow agent", steps: [{ bot: "Hello." }, "user", { call: "clerk" }] },
    clerk: { type: "llm agent", prompt: "Help.", exit: { farewell: "You are signed out." } },
  }),
  "refunds/agents.yml": stringify({
    tools: ["tools.ts"],
    approve: ["refund"],
    main: { type: "flow agent", steps: [{ bot: "Why?" }, "user", { call: "refund" }, { bot: "Paid." }] },
  }),
  "refunds/tools.ts": "/** Refunds. */\nexport function refund(): void {}",
  "help/agents.yml": stringify({
    main: { type: "flow agent", steps: [{ bot: "Ask." }, "user", { call: "kb" }] },
    kb: { type: "kb agent", file: ["policies.md"], faq: [{ q: "Shipping; abroad?", a: "Shipping is $12." }] },
  }),
  "help/policies.md": "Shipping takes a week.",
};

/** A browser, a server with a token, and a site that embeds its chats. `scope` has vitest's `onTestFinished`. */
export async function openShop(scope) {
  const app = await deployment(scope, FILES);
  /** What the model answers to a message. */
  const answers = new Map<string, () => object | Promise<object>>();
  app.model.answer = async (body) =>
    JSON.stringify({ status: "running", ...(await answers.get(lastText(body).trim())?.()) });
  const pages = new Map<string, string>();
  const { url: siteUrl } = await site(scope, ({ path }) => ({ body: pages.get(path) ?? "" }));
  const env = { SPEXC_TOKEN: TOKEN, SPEXC_MODEL_DEADLINE: String(2 * HOUR), ...LONG_TIMERS };
  const start = () => app.start(["--allow-origin", siteUrl, "--turn-timeout", String(HOUR)], env);
  const browser = await launch();
  scope.onTestFinished(() => browser.close());
  let server = await start();
  // A port that is given up may be taken by anyone, so the pages keep to one that leads to whichever server is up.
  const url = `http://${await listen(
    scope,
    createServer((socket) => tunnel(socket, server.port)),
  )}`;
  const call = (method, path, body?, headers = {}) =>
    server.send(method, `/v1${path}`, body, { authorization: `Bearer ${TOKEN}`, ...headers });

  async function customer(bot = "teller_v2", { sender = randomUUID(), ...rest } = {}) {
    const { pass } = (await call("POST", `/bots/${bot}/passes`, { sender, ...rest })).body;
    const history = async () => (await call("GET", `/bots/${bot}/history?sender=${sender}`)).body;
    return {
      sender,
      pass,
      link: `${url}/chat/${bot}#pass=${pass}`,
      history,
      texts: async () => (await history()).lines.map(({ text }) => text),
      /** Writes from another device. */
      say: (message, more = {}, headers = {}) =>
        call("POST", `/chat?bot_name=${bot}`, { sender, message, ...more }, headers),
      /** The address of a new page of the site, which has the widget and a strict policy. */
      embedded(attributes = "") {
        const path = `/${pages.size}`;
        pages.set(
          path,
          `<!doctype html><html lang="en"><title>Shop</title><meta name="viewport" content="width=device-width">
          <meta http-equiv="Content-Security-Policy" content="default-src ${url}"><main><h1>Shop</h1></main>
          <script src="${url}/embed.js" data-bot="${bot}" data-pass="${pass}" ${attributes} defer></script>`,
        );
        return siteUrl + path;
      },
    };
  }

  /** A tab on a device of its own. The test fails if a script throws, or breaks the page's policy. */
  async function tab(context, options = {}) {
    const page = await browser.newPage(options);
    const problems = [];
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => problems.push(error));
    page.on("console", (line) => /Content Security Policy/.test(line.text()) && problems.push(line.text()));
    context.onTestFinished(async () => {
      await page.close();
      expect(problems).toEqual([]);
    });
    return { page, chat: chatIn(page), widget: chatIn(page.frameLocator("iframe")) };
  }

  async function restart() {
    await server.stop();
    server = await start();
  }
  const runOutOfTime = () => void server.stop("SIGUSR2");
  return { url, answers, call, customer, tab, restart, runOutOfTime, log: () => server.log() };
}

function chatIn(frame) {
  const field = frame.getByRole("textbox", { name: "Message" });
  const lines = async () =>
    (await frame.locator("[role=log] .bubble").allTextContents()).map((text) => text.trim());
  const button = (name) => frame.getByRole("button", { name, exact: true });
  return {
    field,
    button,
    shows: (text) => frame.getByText(text).waitFor(),
    text: () => frame.locator("body").innerText(),
    expectLines: (...expected) => eventually(async () => expect(await lines()).toEqual(expected)),
    expectFocusInField: () =>
      eventually(async () => expect(await field.evaluate((each) => each.matches(":focus"))).toBe(true)),
    async say(text) {
      await field.fill(text);
      await button("Send").and(frame.locator("[aria-disabled=false]")).waitFor();
      await field.press("Enter");
    },
  };
}

/** Runs every rule of axe-core in each frame, and measures the controls. */
export async function expectAccessible(page, colorSchemes = ["light"]) {
  for (const frame of page.frames()) {
    await frame.evaluate(`globalThis.axe ? 0 : (() => { ${AXE} })()`);
    for (const colorScheme of colorSchemes) {
      await page.emulateMedia({ colorScheme });
      const { violations } = await frame.evaluate("axe.run({ iframes: false, preload: false })");
      expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
    }
    for (const control of await frame.locator("button:visible, textarea, a.primary").all()) {
      const { width, height } = await control.boundingBox();
      expect(Math.min(width, height), await control.textContent()).toBeGreaterThanOrEqual(44);
    }
  }
}
