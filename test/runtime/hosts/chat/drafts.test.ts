import { expect, test } from "vitest";
import { stringify } from "yaml";
import { check } from "../../../../compiler/index.js";
import { Chat } from "../../../../runtime/hosts/chat/index.js";
import { disk } from "../../../../toolchain/system/files.js";
import { loadProgram } from "../../../../toolchain/system/load.js";
import { project } from "../../../support/project.js";
import { spelled } from "../../../support/slow-replies.js";
import { ensemble, flow, llm } from "./support.js";

const SECRET = "sk-a-very-secret-value";
const QUIET = { blocked: false, data: {}, status: "running", requests: [], action: "none", language: "same" };
const ROUTED = { blocked: false, requests: [{ agent: "host" }] };
const CITED = { agent: "help", sources: [1], bot: "We wrap gladly." };
const ASIDE = { blocked: false, action: "none", reply: "", language: "same" };

/**
 * Returns a function that takes one message, with these answers of the model, in a new conversation. That gives the
 * last draft that was sure, and each that stood when it was withdrawn.
 */
async function desk(context, guardrails, options = {}, uses?: string[]) {
  const agents = {
    main: flow([{ call: "desk" }]),
    desk: ensemble(["host", "help"], { guardrails }),
    host: llm("Book a table.", { args: { guests: "integer 1..8" }, uses }),
    help: { type: "kb agent", description: "Policies.", faq: [{ q: "Do you gift wrap?", a: "Gladly." }] },
    guard: llm("Block insults."),
  };
  const folder = project(context, { "agents.yml": stringify(agents) });
  let answers = [];
  const { env } = await folder.serve(() => {
    const { calls, ...answer } = answers.shift() ?? { blocked: false };
    return spelled(JSON.stringify(answer), calls);
  });
  const [checked] = check([{ path: folder.path("agents.yml"), root: folder.dir }], disk).chatbots;
  const { chatbot, bundle, hash } = await loadProgram(checked);
  const chat = await Chat.open(chatbot, bundle, {
    folder: folder.path("chats"),
    program: hash,
    env: { ...env, BANK_API_KEY: SECRET, LLM_RETRIES: "0" },
    ...options,
  });
  context.onTestFinished(() => chat.close());
  let senders = 0;
  return async (...given) => {
    answers = given;
    const drafts = [];
    const onDraft = ({ replies, isSure }) => drafts.push({ text: replies.join("\n"), isSure });
    const { replies, error } = await chat.send(`guest-${++senders}`, "Do you gift wrap?", { onDraft });
    expect(error).toBeUndefined();
    const sure = drafts.filter(({ isSure }) => isSure).map(({ text }) => text);
    for (const text of sure) expect(replies.join("\n").slice(0, text.length)).toBe(text);
    expect(drafts.at(-1)?.text ?? "").toBe("");
    const shown = drafts.filter((_, index) => drafts[index + 1]?.text === "").map(({ text }) => text);
    return { sure: sure.at(-1), shown, replies };
  };
}

test("a draft is sure only once nothing later in its answer can drop it", async (context) => {
  const draftOf = await desk(context, { before: ["guard"] });
  const bot = "For how many?";
  for (const [answers, draft] of [
    [[ROUTED, { ...QUIET, bot }], bot],
    [[ROUTED, { ...QUIET, bot: `It is ${SECRET} now.` }], "It is"],
    [[ROUTED, { ...QUIET, status: "quit", bot }], undefined],
    [[ROUTED, { ...QUIET, data: { guests: 90 }, bot }], undefined],
    [[ROUTED, { ...QUIET, action: "person", bot }], undefined],
    [[ROUTED, { bot, ...QUIET }], undefined],
    [[{ ...ASIDE, requests: [CITED] }], CITED.bot],
    [[{ ...ASIDE, reply: "Hello.", requests: [CITED] }], `Hello.\n${CITED.bot}`],
    [[{ ...ASIDE, blocked: true, refusal: "No.", requests: [CITED] }], undefined],
    [
      [
        { ...ROUTED, requests: [{ agent: "help" }] },
        { ...ASIDE, sources: [1], bot },
      ],
      bot,
    ],
    [
      [
        { ...ROUTED, requests: [{ agent: "help" }] },
        { ...ASIDE, sources: [], bot },
      ],
      undefined,
    ],
    [
      [
        { ...ROUTED, requests: [{ agent: "help" }] },
        { ...ASIDE, bot, sources: [] },
      ],
      undefined,
    ],
  ] as const)
    expect.soft((await draftOf(...answers)).sure, JSON.stringify(answers)).toBe(draft);
});

test("nothing streams from a trial, or past a guardrail that must see it", async (context) => {
  const answer = { ...QUIET, bot: "For how many?" };
  const guarded = await desk(context, { after: ["guard"] });
  expect((await guarded(ROUTED, answer)).shown).toEqual([]);
  const checked = await desk(context, { before: ["guard"] });
  const requests = [{ agent: "host", bot: "For how many?", status: "running" }];
  for (const routed of [
    { blocked: true, refusal: "No.", requests },
    { requests, blocked: true, refusal: "No." },
  ])
    expect(await checked(routed)).toMatchObject({ shown: [], replies: ["No."] });
  const tried = await desk(context, { before: ["guard"] }, { method: "first-success" });
  expect((await tried({ blocked: false }, answer)).shown).toEqual([]);
});

test("a reply that the routing call writes streams, and is withdrawn if a later request puts it off", async (context) => {
  const take = await desk(context, { before: ["guard"] });
  const asked = { agent: "host", bot: "For how many?", status: "running" };
  expect(await take({ ...ASIDE, requests: [asked] })).toEqual({ shown: [asked.bot], replies: [asked.bot] });
  expect((await take({ ...ASIDE, requests: [asked, CITED] })).shown).toEqual([asked.bot, CITED.bot]);
  const uncited = [{ ...CITED, sources: [] }];
  expect(
    (await take({ ...ASIDE, requests: uncited }, { ...ASIDE, sources: [], bot: "Maybe." })).shown,
  ).toEqual([]);
});

test("an agent with functions streams, and text before a call is withdrawn", async (context) => {
  const take = await desk(context, undefined, {}, ["fs_list"]);
  const [early, late] = ["It is booked.", "We are full."];
  expect(await take(ROUTED, { ...QUIET, bot: early, calls: "fs_list" }, { ...QUIET, bot: late })).toEqual({
    shown: [early, late],
    replies: [late],
  });
});
