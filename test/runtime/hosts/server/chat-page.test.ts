import { afterAll, describe, expect, test } from "vitest";
import { DEFAULT_REPLIES } from "../../../../runtime/core/index.js";
import { needs } from "../../../support/processes.js";
import { never } from "../../../support/runs.js";
import { eventually, until } from "../../../support/waiting.js";
import { expectAccessible, HELLO, openShop, PHONE } from "./shop.js";

const SENDING = "**/v1/chat?*";
const POLLING = "**/history?*";

// All tests share one browser and one server, and each has customers of its own.
const cleanups = [];
let opened: ReturnType<typeof openShop> | undefined;
afterAll(async () => {
  for (const cleanup of cleanups) await cleanup();
});

async function visit(context, bot?, options?) {
  needs(context, "chromium");
  const shop = await (opened ??= openShop({ ...context, onTestFinished: (each) => cleanups.unshift(each) }));
  return { shop, ada: await shop.customer(bot), ...(await shop.tab(context, options)) };
}

/** The page is open, and asks "Send 300?". */
async function atQuestion(context) {
  const visited = await visit(context);
  await visited.page.clock.install();
  await visited.page.goto(visited.ada.link);
  await visited.chat.expectLines(HELLO);
  await visited.chat.say("300");
  await visited.chat.expectLines(...ASKED);
  return visited;
}
const ASKED = [HELLO, "300", "Send 300?"];

describe("nothing is sent that the customer has not just chosen to send", () => {
  test("a yes that was written offline is not sent later, nor by a reload", async (context) => {
    const { page, chat, ada } = await atQuestion(context);
    await page.context().setOffline(true);
    await chat.say("yes");
    await chat.shows("Not sent. You were offline.");
    await page.context().setOffline(false);
    await page.reload();
    await chat.shows("Not sent.");
    await chat.say("No, cancel that");
    await chat.expectLines(...ASKED, "No, cancel that", "No money has moved.");
    expect(await ada.texts()).not.toContain("yes");
    expect(await chat.text()).not.toContain("yes");
  });

  test("Enter on Try again sends it, and leaves the focus in the field", async (context) => {
    const { page, chat } = await atQuestion(context);
    await page.route(SENDING, (route) => route.abort(), { times: 1 });
    await chat.say("yes");
    await chat.shows("Not sent.");
    await expectAccessible(page);
    await chat.button("Try again").press("Enter");
    await chat.expectLines(...ASKED, "yes", "Sent 300.");
    await chat.expectFocusInField();
  });

  test("two tabs agree, and one that is behind cannot answer the other's question", async (context) => {
    const { shop, page, chat, ada } = await atQuestion(context);
    const other = await shop.tab(context);
    await other.page.goto(ada.link);
    await other.chat.expectLines(...ASKED);
    await page.route(POLLING, (route) => route.abort());
    await page.evaluate("dispatchEvent(new Event('online'))");
    await chat.shows("We cannot reach the chat");
    await other.chat.say("900");
    await other.chat.expectLines(...ASKED, "900", "Send 900?");

    await chat.say("yes");
    await chat.shows("Not sent. There is a new message above.");
    await page.unrouteAll();
    await chat.expectLines(...ASKED, "900", "Send 900?");
    await chat.button("Edit and send").click();
    await chat.field.press("Enter");
    await other.chat.expectLines(...ASKED, "900", "Send 900?", "yes", "Sent 900.");
    expect(await chat.text()).not.toContain("Not sent");
  });

  test("a question that comes just before Enter is not the one that is answered", async (context) => {
    const { page, chat, ada } = await atQuestion(context);
    await chat.field.fill("yes");
    await page.clock.pauseAt(await page.evaluate("Date.now() + 5000"));
    await ada.say("900");
    await until(async () => (await page.clock.runFor(50), (await chat.text()).includes("Send 900?")));
    await chat.field.press("Enter");
    await chat.shows("There is a new message above.");
    expect(await ada.texts()).toEqual([...ASKED, "900", "Send 900?"]);
  });

  test("a message that is written while a reply is awaited stays in the field", async (context) => {
    const { shop, page, chat, ada } = await visit(context, "clerk");
    let answer;
    shop.answers.set("Take your time", () => new Promise((resolve) => (answer = resolve)));
    await page.goto(ada.link);
    await chat.expectLines("Hello.");
    await chat.say("Take your time");
    await chat.field.fill("yes");
    await chat.field.press("Enter");
    await chat.shows("Not sent yet. Please wait");
    (await until(() => answer))({ bot: "Shall I?" });
    await chat.shows("You can send it now.");
    expect(await chat.field.inputValue()).toBe("yes");
    expect(await ada.texts()).toEqual(["Hello.", "Take your time", "Shall I?"]);
  });
});

describe("a message whose fate is unknown", () => {
  test("is settled from the history, if the response was lost after the server acted", async (context) => {
    const { page, chat } = await atQuestion(context);
    await page.route(POLLING, (route) => route.abort());
    await page.evaluate("dispatchEvent(new Event('online'))");
    await page.route(SENDING, (route) => route.fetch().then(() => route.abort()));
    await chat.say("yes");
    await chat.shows("We do not know yet");
    await page.unrouteAll();
    await chat.expectLines(...ASKED, "yes", "Sent 300.");
    expect(await chat.text()).not.toMatch(/Not sent|do not know/);
  });

  test("is withdrawn if the connection hangs, and does nothing if it arrives after all", async (context) => {
    const { page, chat, ada } = await atQuestion(context);
    let held;
    await page.route(SENDING, (route) => (held = route.request()));
    await chat.say("yes");
    await until(() => held);
    await page.clock.fastForward("00:20");
    await chat.shows("Not sent.");
    const key = { "idempotency-key": held.headers()["idempotency-key"] };
    expect((await ada.say("yes", held.postDataJSON(), key)).status).toBe(409);
    expect(await ada.texts()).toEqual(ASKED);
  });

  test("a restart during a turn shows one reply, and a model that hangs ends in an apology", async (context) => {
    const { shop, page, chat, ada } = await visit(context, "clerk");
    let asked = 0;
    shop.answers.set("Any news?", () => (++asked === 1 ? never() : { bot: "None." }));
    shop.answers.set("Sure?", () => (shop.runOutOfTime(), never()));
    await page.clock.install();
    await page.goto(ada.link);
    await chat.expectLines("Hello.");
    await chat.say("Any news?");
    await chat.expectLines("Hello.", "Any news?");
    await until(() => asked);
    await until(
      async () => (await page.clock.fastForward(5000), /longer than usual/.test(await chat.text())),
    );

    await shop.restart();
    await chat.expectLines("Hello.", "Any news?", "None.");
    await chat.say("Sure?");
    await chat.expectLines(
      "Hello.",
      "Any news?",
      "None.",
      "Sure?",
      "Sorry, something went wrong on our side.",
    );
    await eventually(() => expect(shop.log()).toContain("has waited 3600 s for its model"));
  });
});

describe("the page is a view of the server's history", () => {
  test("another person's pass in the same tab shows their chat alone", async (context) => {
    const { shop, page, chat } = await atQuestion(context);
    await chat.field.fill("my code is 1234");
    const bob = await shop.customer();
    await page.goto(bob.link);
    await chat.expectLines(HELLO);
    expect(await chat.field.inputValue()).toBe("");
    await chat.say("5");
    await chat.expectLines(HELLO, "5", "Send 5?");
    expect(await bob.texts()).toEqual([HELLO, "5", "Send 5?"]);
  });

  test("a new tab has the history, a reload keeps the draft, and a long paste is not cut", async (context) => {
    const { page, chat, ada } = await visit(context);
    for (const message of ["/init", "300"]) await ada.say(message);
    await page.goto(ada.link);
    await chat.expectLines(...ASKED);
    const long = "x".repeat(16_010);
    await chat.field.fill(long);
    await page.reload();
    await chat.shows("too long to send by 10 characters");
    await chat.field.press("Enter");
    expect(await chat.field.inputValue()).toBe(long);
    await chat.say("yes");
    await chat.expectLines(...ASKED, "yes", "Sent 300.");
  });

  test("after signing out, the code is in no tab, no storage and no response", async (context) => {
    const { shop, page, chat, ada } = await visit(context, "clerk");
    shop.answers.set("My code is QX47", () => ({ bot: "QX47 is right." }));
    shop.answers.set("Bye from QX47", () => ({ action: "exit" }));
    await page.goto(ada.link);
    await chat.expectLines("Hello.");
    await chat.say("My code is QX47");
    await chat.expectLines("Hello.", "My code is QX47", "QX47 is right.");
    await chat.field.fill("Again, QX47");
    await ada.say("Bye from QX47");
    await chat.expectLines("You are signed out.");
    await chat.shows("This chat has ended.");
    const kept = [
      await page.evaluate("({ ...sessionStorage })"),
      await chat.field.inputValue(),
      await ada.history(),
    ];
    expect(JSON.stringify(kept)).not.toContain("QX47");
    await chat.button("Start a new chat").click();
    await chat.expectLines("Hello.");
  });

  test("an erased conversation leaves the screen, and does not start again by itself", async (context) => {
    const { shop, chat, ada } = await atQuestion(context);
    await shop.call("DELETE", `/bots/teller_v2/conversations?sender=${ada.sender}`);
    await chat.expectLines();
    expect(await ada.history()).toMatchObject({ status: "new" });
    await chat.button("Start a new chat").click();
    await chat.expectLines(HELLO);
  });

  test("a timer's reply comes unasked, and so does a reply that is being written", async (context) => {
    const { shop, page, chat, ada } = await visit(context, "cloakroom");
    await page.goto(ada.link);
    await chat.expectLines("What shall I keep?", "Still there?");

    const writing = { ...(await ada.history()), status: "answering", partial: "One **moment**" };
    await page.route(POLLING, (route) => route.fulfill({ json: writing }));
    await page.goto((await shop.customer("cloakroom")).link);
    expect(await page.locator("[data-state=partial] strong").textContent()).toBe("moment");
  });

  test("a reply comes once the operator approves, and what is written until then is not sent", async (context) => {
    const { shop, page, chat, ada } = await visit(context, "refunds");
    await page.goto(ada.link);
    await chat.expectLines("Why?");
    await chat.say("It is torn");
    await chat.expectLines("Why?", "It is torn", DEFAULT_REPLIES.needsApproval);
    await chat.say("yes");
    await chat.shows(`Not sent. ${DEFAULT_REPLIES.stillWaiting}`);
    const [{ id }] = (await shop.call("GET", "/bots/refunds/approvals")).body;
    await shop.call("POST", `/bots/refunds/approvals/${id}`, { text: "yes" });
    await chat.expectLines("Why?", "It is torn", "Paid.");
    expect(await chat.button("Try again").count()).toBe(0);
  });

  test("customers see no file's name, and no chatbot's", async (context) => {
    const { shop, page, chat, ada } = await visit(context, "help");
    shop.answers.set("Shipping?", () => ({ bot: "A week, for $12.", sources: [1, 2] }));
    await page.goto(ada.link);
    await chat.expectLines("Ask.");
    expect((await ada.say("Shipping?")).text).toMatch(/Sources: .*policies.md/);
    await chat.expectLines("Ask.", "Shipping?", "A week, for $12.");
    expect(await page.title()).toBe("Chat");

    const response = await page.goto(`${shop.url}/chat/teller`);
    await chat.shows("There is no chat at this address.");
    expect(response.status()).toBe(404);
    expect(await page.content()).not.toMatch(/clerk|teller|cloakroom/);
  });
});

test("a pass that is expired, missing or malformed gets plain words and a way on", async (context) => {
  const { shop, page, chat, widget } = await visit(context);
  const late = await shop.customer("teller_v2", { seconds: 0.001 });
  const [address] = late.link.split("#");
  for (const [link, words] of [
    [late.link, "This chat has timed out."],
    [`${address}#pass=pass.%F0%9F%8E%A9%0A`, "The link to this chat does not work."],
    [`${address}#`, "This chat has to be opened from our site."],
    [`${address}#pass=nonsense`, "The link to this chat does not work."],
  ]) {
    await page.goto(link);
    await chat.shows(words);
    expect(await chat.text()).not.toMatch(/token|pass\b|server|Try again/i);
    expect(await page.getByRole("link").getAttribute("href")).toBe("https://bank.example/help");
  }
  await expectAccessible(page);

  await page.goto(late.embedded());
  await chat.button("Harbour <Bank>").click();
  await Promise.all([page.waitForEvent("load"), widget.button("Reload the page").click()]);
  await widget.shows("This chat has timed out.");
  const { pass } = await shop.customer();
  await page.locator("script").evaluate((script, pass) => (script.dataset.pass = pass), pass);
  await widget.expectLines(HELLO);
});

test("Markdown is rendered and harmless, and a long reply opens at its start on a phone", async (context) => {
  const { shop, page, chat, ada } = await visit(context, "clerk", PHONE);
  const reply = [
    "# Our books",
    `**Dracula** is [here](${shop.url}/health), in notes.md, or at https://shop.example/a_b_c.`,
    `<img src=x onerror=alert(1)> [a](javascript:alert(1)) [b](data:text/html,x) [c](/v1/bots) ![d](${shop.url}/leak)`,
    `| Title | Price |\n| - | -: |\n| ${"Long".repeat(30)} | $9 |`,
    `\`\`\`\n${"code ".repeat(30)}\n\`\`\``,
    "- A book\n".repeat(40),
  ];
  shop.answers.set("**List** <b>all</b>", () => ({ bot: reply.join("\n\n") }));
  const requested = [];
  page.on("request", (request) => requested.push(request.url()));
  await page.goto(ada.link);
  await chat.expectLines("Hello.");
  await chat.say("**List** <b>all</b>");
  await chat.expectLines("Hello.", "**List** <b>all</b>", expect.stringContaining("<img src=x"));

  const log = page.getByRole("log");
  expect(await log.locator("strong").allTextContents()).toEqual(["Our books", "Dracula"]);
  expect(await log.locator("a").evaluateAll((links) => links.map(({ href }) => href))).toEqual([
    `${shop.url}/health`,
    "https://shop.example/a_b_c",
    `${shop.url}/leak`,
  ]);
  expect(requested.filter((url) => /leak|\/x$/.test(url))).toEqual([]);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(PHONE.viewport.width);
  const { y } = await log.getByText("Our books").boundingBox();
  expect(y > 50 && y < 120, `the reply starts at ${y}`).toBe(true);
  const [popup] = await Promise.all([page.waitForEvent("popup"), log.getByText("here").tap()]);
  expect(await popup.evaluate("opener")).toBe(null);
  await expectAccessible(page, ["light", "dark"]);
});

describe("the widget", () => {
  test("closes on Escape, reopens with the focus in its field, outlasts a page and marks what is unread", async (context) => {
    const { page, chat, widget, ada } = await visit(context);
    await page.goto(ada.embedded());
    const launcher = page.getByRole("button", { name: "Harbour <Bank>" });
    await launcher.waitFor();
    expect(await ada.history()).toMatchObject({ status: "new" });
    await launcher.click();
    await widget.expectLines(HELLO);
    await widget.expectFocusInField();
    await page.keyboard.type("30");

    await page.goto(ada.embedded());
    await widget.expectLines(HELLO);
    expect(await widget.field.inputValue()).toBe("30");
    await widget.field.press("Escape");
    await launcher.and(page.locator(":focus")).waitFor();
    await ada.say("300");
    await chat.button("Harbour <Bank> 1 unread").waitFor();

    await page.goto(ada.embedded());
    await chat.button("Harbour <Bank> 1 unread").press("Enter");
    await widget.expectLines(...ASKED);
    await widget.expectFocusInField();
    await chat.button("Close the chat").click();
    await chat.button("Harbour <Bank>").waitFor();
  });

  test.for([
    ["a desktop", "", {}],
    ["a phone", 'data-color="#777777"', PHONE],
  ] as const)("is accessible on %s, in the shop's colour", async ([, color, device], context) => {
    const { page, chat, widget, ada } = await visit(context, undefined, device);
    for (const message of ["/init", "300"]) await ada.say(message);
    await page.goto(ada.embedded(`data-title="Ask us" ${color}`));
    await chat.button("Ask us").waitFor();
    await expectAccessible(page);
    await chat.button("Ask us").click();
    await widget.expectLines(...ASKED);
    await expectAccessible(page, ["light", "dark"]);
    const header = page.frameLocator("iframe").getByRole("banner");
    expect(await header.textContent()).toBe("Ask us");
    expect(await header.evaluate((each) => getComputedStyle(each).getPropertyValue("--accent"))).toBe(
      color.split('"')[1] ?? "#fd0",
    );
  });
});
