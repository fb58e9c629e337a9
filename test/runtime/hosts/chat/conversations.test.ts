import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { check } from "../../../../compiler/index.js";
import { Chat } from "../../../../runtime/hosts/chat/index.js";
import { disk } from "../../../../toolchain/system/files.js";
import { loadProgram } from "../../../../toolchain/system/load.js";
import { execute, needs, ROOT } from "../../../support/processes.js";
import { project } from "../../../support/project.js";
import { eventually } from "../../../support/waiting.js";
import { chatbot, ensemble, flow, inOrder, llm } from "./support.js";

const PAY = `
import os, time
def pay():
    parent = os.getppid()
    with open("paid.txt", "a") as file:
        file.write("paid\\n")
    while os.environ.get("HANG") and os.getppid() == parent: time.sleep(0.05)
`;
const till = flow([
  { bot: "Pay?" },
  "user",
  { call: "pay" },
  { if: "pay.error", then: [{ bot: "Check your statement." }], else: [{ call: "thanks" }] },
  { bot: "Done." },
]);
/** It asks a model only after the payment. */
const thanks = flow([
  { if: "the customer ${_user_input} is happy about ${pay.result}", then: [{ bot: "Enjoy." }] },
]);

async function open(context, bot, options = {}) {
  const [checked] = check([{ path: bot.path("agents.yml"), root: bot.dir }], disk).chatbots;
  const { chatbot: loaded, bundle, hash } = await loadProgram(checked);
  const chat = await Chat.open(loaded, bundle, {
    folder: bot.path("chats"),
    program: hash,
    env: { OPENAI_API_KEY: "unused", OPENAI_BASE_URL: "http://127.0.0.1:1/v1" },
    ...options,
  });
  context.onTestFinished(() => chat.close());
  return chat;
}

test("a turn that is killed after a function has acted is finished, and acts once", async (context) => {
  needs(context, "python3");
  const bot = await chatbot(context, { till, thanks }, { "tools.py": PAY });
  await bot.talk(["/init"]);
  const stuck = await bot.serve(() => new Promise(() => {}));
  const running = bot.start(["yes"], stuck.env);
  await eventually(() => expect(stuck.requests).toHaveLength(1));
  running.child.kill("SIGKILL");
  await running;
  expect((await bot.talk(["yes"], inOrder({ holds: [1] }))).said).toEqual([["Enjoy.", "Done."]]);
  expect(bot.read("paid.txt")).toBe("paid\n");
});

test("a function that a crash cut short is an error, and is not run again", async (context) => {
  needs(context, "python3");
  const bot = await chatbot(context, { till, thanks }, { "tools.py": PAY });
  const { env } = await bot.serve(inOrder());
  const running = bot.start(["/init", "yes"], { ...env, HANG: "1" });
  await eventually(() => expect(bot.read("paid.txt")).toBe("paid\n"));
  expect((await bot.start(["hello?"], env)).stderr).toMatch(/in use/);
  running.child.kill("SIGKILL");
  await running;
  expect((await bot.talk(["hello?"])).said).toEqual([["Check your statement.", "Done.", "Pay?"]]);
  expect(bot.read("paid.txt")).toBe("paid\n");
});

test("a crash at any line of a turn's journal loses no reply, and pays for no call twice", async (context) => {
  const tools = "/** Looks.\n * @readonly */\nexport function look(): string { return 'seen'; }";
  const bot = await chatbot(
    context,
    { desk: ensemble(["clerk"]), clerk: llm("Help.", { uses: ["look"] }) },
    { "tools.ts": tools },
  );
  const answers = [{ agent: "clerk" }, { call: { name: "look" } }, { bot: "Found." }];
  await bot.talk(["hi"], inOrder(...answers));
  cpSync(bot.path("chats"), bot.path("whole"), { recursive: true });
  const turn = join("conversations", readdirSync(bot.path("chats/conversations"))[0], "000001");
  const lines = readFileSync(join(bot.path("whole"), turn, "journal.jsonl"), "utf8").split(/(?<=\n)/);
  for (let kept = 1; kept < lines.length; kept++) {
    rmSync(bot.path("chats"), { recursive: true });
    cpSync(bot.path("whole"), bot.path("chats"), { recursive: true });
    writeFileSync(
      join(bot.path("chats"), turn, "journal.jsonl"),
      lines.slice(0, kept).join("") + lines[kept].slice(0, 9),
    );
    const paid = lines.slice(0, kept).filter((line) => JSON.parse(line).kind === "model").length;
    const { said, requests } = await bot.talk(["hi"], inOrder(...answers.slice(paid)));
    expect([said, requests.length], `after line ${kept}`).toEqual([[["Found."]], answers.length - paid]);
  }
});

test("a failed turn is dropped if it did nothing, and kept if it acted", async (context) => {
  needs(context, "python3");
  const bot = await chatbot(context, { till, thanks }, { "tools.py": PAY });
  const { turns } = await bot.talk(["/init", "yes", "yes"], inOrder({ status: 400, say: "refused" }));
  expect(turns[1]).toEqual({
    bot: [expect.stringMatching(/went wrong/)],
    error: expect.stringContaining("refused"),
  });
  expect(turns[2]).toEqual({ bot: ["Pay?"] });
  expect(bot.read("paid.txt")).toBe("paid\n");

  // With no key the turn cannot continue at all, so it waits.
  await bot.talk(["yes"], inOrder({ status: 401 }));
  expect((await bot.talk(["well?"], inOrder({ holds: [] }))).said).toEqual([["Done.", "Pay?"]]);
  expect(bot.read("paid.txt")).toBe("paid\npaid\n");
});

const waiter = flow([{ label: "ask" }, { bot: "Order?" }, "user", { next: "ask" }], {
  exit: 'After 30 seconds of silence, say "Still there?". After 3 minutes, say "Closing." and end the conversation.',
});

test("timers remind and close, start again when the user writes, and queue what cannot be pushed", async (context) => {
  let seconds = 0;
  let isConnected = true;
  const pushed = [];
  const bot = await chatbot(context, { waiter });
  const options = {
    now: () => seconds * 1000 + 1,
    push: (_, replies) => isConnected && pushed.push(...replies) > 0,
  };
  const chat = await open(context, bot, options);
  const at = (time) => ((seconds = time), chat.wake("a"));
  await chat.send("a", "/init");
  await at(29);
  await chat.send("a", "/click: more");
  await at(58);
  expect(pushed).toEqual([]);
  await at(59);
  await at(100);
  expect(pushed).toEqual(["Still there?"]);
  isConnected = false;
  await at(209);
  expect((await chat.send("a", "/init")).replies).toEqual(["Closing.", "Order?"]);

  // Another process takes the timer up, and skips the reminder that is long overdue.
  await chat.close();
  [seconds, isConnected] = [9000, true];
  await (await open(context, bot, options)).watchTimers();
  await eventually(() => expect(pushed).toEqual(["Still there?", "Closing."]));
});

test("a timer that falls due while another is speaking is not put off", async (context) => {
  let seconds = 0;
  const pushed = [];
  const push = (_, replies) => ((seconds = 180), pushed.push(...replies) > 0);
  const chat = await open(context, await chatbot(context, { waiter }), {
    now: () => seconds * 1000 + 1,
    push,
  });
  await chat.send("a", "/init");
  seconds = 30;
  await chat.watchTimers();
  await eventually(() => {
    seconds += 0.001;
    expect(pushed).toEqual(["Still there?", "Closing."]);
  });
});

test("conversations stay apart, take one turn at a time, and know a message that comes twice", async (context) => {
  const steps = [
    "user",
    { label: "top" },
    { bot: "${_last}>${_user_input}" },
    { set: { _last: "_user_input" } },
    "user",
    { next: "top" },
  ];
  const chat = await open(context, await chatbot(context, { echo: flow(steps) }));
  const senders = ["a", "A", "../a", "a/", "ä", "\0"];
  const replies = await Promise.all(
    senders.flatMap((sender) => [1, 2, 2, 3].map((id) => chat.send(sender, sender + id, { id: String(id) }))),
  );
  expect(replies.flatMap((reply) => reply.replies)).toEqual(
    senders.flatMap((s) => [`>${s}1`, `${s}1>${s}2`, `${s}1>${s}2`, `${s}2>${s}3`]),
  );
  await expect(chat.send("a", "x".repeat(16_001))).rejects.toThrow(/at most 16000/);
});

test("a conversation of format 1 continues", async (context) => {
  const folder = project(context, join(ROOT, "test/fixtures/chat-format-1"));
  const { stdout } = await folder.node(
    [await folder.build("agents.yml"), "--json", "--resume", "--run-dir", "chats"],
    { stdin: "Friday" },
  );
  expect(JSON.parse(stdout)).toEqual({ bot: ["Friday, to the island.", "Where to?"] });
});

test("in a terminal the bot greets, its text cannot drive the screen, and a timer speaks unasked", async (context) => {
  needs(context, "script");
  const exit = { close_after: 1, farewell: "Closing." };
  const bot = await chatbot(context, { waiter: flow([{ bot: "Order?\u001b[2J" }, "user"], { exit }) });
  const { env } = await bot.serve(inOrder());
  const command = `${process.execPath} ${bot.bundle}; touch over`;
  const typing = `until [ -e over ]; do sleep 0.1; done | script -qec '${command}' /dev/null`;
  const { stdout } = await execute("sh", ["-c", typing], { cwd: bot.dir, env });
  expect(stdout).toMatch(
    /bot> Order\?\?\[2J[^]*you> [^]*bot> Closing\.[^]*To continue: .*--conversation chat_/,
  );
  expect(existsSync(bot.path(".spexc/chats"))).toBe(true);
});

test("a conversation whose name a crash left unwritten continues, and can be found again", async (context) => {
  const bot = await chatbot(context, {
    quiz: flow([{ bot: "One?" }, "user", { bot: "Two?" }, "user", { bot: "End." }]),
  });
  await bot.talk(["/init"]);
  bot.write(join("chats/conversations", readdirSync(bot.path("chats/conversations"))[0], "sender"), "");
  await bot.talk(["a"]);
  const { stdout } = await bot.node([bot.bundle, "--json", "--resume", "--run-dir", "chats"], { stdin: "b" });
  expect(stdout).toBe('{"bot":["End."]}\n');
});
