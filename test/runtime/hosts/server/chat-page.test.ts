import { createServer } from "node:net";
import { expect, test } from "vitest";
import { newPage } from "../../../support/browser.js";
import { listen, tunnel } from "../../../support/listen.js";
import { site } from "../../../support/services.js";
import { eventually } from "../../../support/waiting.js";
import { cloakroom, REMINDING } from "./bots.js";
import { deployment } from "./support.js";

function chatIn(frame) {
  return {
    expectLines: (lines) =>
      eventually(async () => expect(await frame.locator("[role=log] p").allTextContents()).toEqual(lines)),
    say: async (text) => {
      await frame.getByLabel("Message").fill(text);
      await frame.getByLabel("Message").press("Enter");
    },
  };
}

test("the page talks, shows text as text, keeps its place, and sends again what was not delivered", async (context) => {
  const page = await newPage(context);
  const app = await deployment(context, cloakroom());
  let server = await app.start();
  // A port that is given up may be taken by anyone, so the page keeps to one that leads to whichever server is up.
  const address = await listen(
    context,
    createServer((socket) => tunnel(socket, server.port)),
  );
  await page.goto(`http://${address}/chat/cloakroom`);
  const { expectLines, say } = chatIn(page);
  const hat = "<img src=x onerror=alert(1)> hat";
  const lines = ["What shall I keep?", hat, `I have ${hat}.`];
  await expectLines(lines.slice(0, 1));
  await say(hat);
  await expectLines(lines);
  await page.reload();
  await expectLines(lines);

  await server.stop();
  await say("well?");
  await page.getByText("Not delivered").waitFor();
  server = await app.start();
  await page.getByRole("button", { name: "Try again" }).click();
  await expectLines([...lines, "well?", lines[2]]);
});

test("another site embeds it with a pass, and a timer speaks in it unasked", async (context) => {
  const page = await newPage(context);
  let html;
  const shop = await site(context, () => ({ body: html }));
  const token = "the-token-of-this-server";
  const app = await deployment(context, cloakroom(REMINDING));
  app.model.answer = () => JSON.stringify({ status: "running" });
  const server = await app.start(["--allow-origin", shop.url], { SPEXC_TOKEN: token });
  const { pass } = (
    await server.post("/v1/bots/cloakroom/passes", { sender: "Zoë" }, { authorization: `Bearer ${token}` })
  ).body;
  html = `<!doctype html><h1>The Palace Theatre</h1><script src="${server.url}/embed.js" data-bot="cloakroom" data-title="Cloakroom" data-pass="${pass}"></script>`;
  const problems = [];
  page
    .on("pageerror", (error) => problems.push(error))
    .on("console", (message) => problems.push(message.text()));
  // However slow the page is, it shows each reply before the reminder that follows it.
  const said = page.frameLocator("iframe").locator("[role=log] .bot");
  let reminders = 0;
  await page.routeWebSocket(/chat/, (socket) =>
    socket.connectToServer().onMessage(async (text) => {
      await said.nth(2 * reminders++).waitFor();
      socket.send(text);
    }),
  );
  await page.goto(shop.url);
  await page.getByRole("button", { name: "Chat" }).click();
  const { expectLines, say } = chatIn(page.frameLocator("iframe"));
  await expectLines(["What shall I keep?", "Still there?"]);
  await say("a long green coat, with a scarf in the left sleeve");
  await expectLines([
    "What shall I keep?",
    "Still there?",
    expect.stringContaining("coat"),
    expect.stringMatching(/^I have a long/),
    "Still there?",
  ]);
  expect(problems).toEqual([]);

  await page.goto(`${server.url}/chat/cloakroom`);
  await page.getByText("send the server's token").waitFor();
});
