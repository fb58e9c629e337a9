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

/** Returns a function that takes one message, with these answers of the model, in a new conversation. */
async function desk(context, guardrails, options = {}) {
  const agents = {
    main: flow([{ call: "desk" }]),
    desk: ensemble(["host", "help"], { guardrails }),
    host: llm("Book a table.", { args: { guests: "integer 1..8" } }),
    help: { type: "kb agent", description: "Policies.", faq: [{ q: "Do you gift wrap?", a: "Gladly." }] },
    guard: llm("Block insults."),
  };
  const folder = project(context, { "agents.yml": stringify(agents) });
  let answers = [];
  const { env } = await folder.serve(() => spelled(JSON.stringify(answers.shift() ?? { blocked: false })));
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
    const onDraft = (replies) => drafts.push(replies.join("\n"));
    const { replies, error } = await chat.send(`guest-${++senders}`, "Do you gift wrap?", { onDraft });
    expect(error).toBeUndefined();
    for (const draft of drafts) expect(replies.join("\n").slice(0, draft.length)).toBe(draft);
    return drafts.at(-1);
  };
}

test("a reply streams only once nothing later in its answer can drop it", async (context) => {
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
    expect.soft(await draftOf(...answers), JSON.stringify(answers)).toBe(draft);
});

test("nothing streams from a trial, or past a guardrail that must see it", async (context) => {
  const answer = { ...QUIET, bot: "For how many?" };
  const guarded = await desk(context, { after: ["guard"] });
  expect(await guarded(ROUTED, answer)).toBeUndefined();
  const tried = await desk(context, { before: ["guard"] }, { method: "first-success" });
  expect(await tried({ blocked: false }, answer)).toBeUndefined();
});
