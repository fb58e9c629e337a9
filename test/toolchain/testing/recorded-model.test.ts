import { join } from "node:path";
import { expect, test } from "vitest";
import { Sources } from "../../../compiler/1-parse/sources.js";
import { check } from "../../../compiler/project.js";
import { scriptedModel } from "../../../runtime/model/scripted.js";
import { disk } from "../../../toolchain/system/files.js";
import { readChatTests } from "../../../toolchain/testing/chat/chat-test.js";
import { MockModel } from "../../../toolchain/testing/chat/mock-model.js";
import { modelsOf } from "../../../toolchain/testing/chat/recorded-model.js";
import { Coverage } from "../../../toolchain/testing/coverage.js";
import { ChatRun } from "../../../toolchain/testing/harness/chat-run.js";
import { chatSubject } from "../../../toolchain/testing/harness/subjects.js";
import { readSuite } from "../../../toolchain/testing/suite.js";
import { ROOT } from "../../support/processes.js";
import { project } from "../../support/project.js";

/** Plays the turns with `scripts` as the model's understanding, and records each answer. */
async function played(subject, written, scripts, folder) {
  const recorded = [];
  const ask = async (effect) => {
    const { step, request } = effect;
    const index = recorded.length - 1;
    const mock = new MockModel(subject.program.agents, scripts[index], written.turns[index].event);
    const answer = mock.answer(step.name, request.messages);
    const reply = await scriptedModel({ "*": answer }).ask({ ...effect, key: `${step.id}#1` });
    recorded[index].exchanges.push({ visit: run.trace.visitAt(step.id), request, reply: reply.message });
    return reply;
  };
  const real = { model: { ...scriptedModel({}), ask }, variables: {}, overrides: {} };
  const run = new ChatRun(subject, written, folder, new Set(), { real });
  const calls = await run.during(async (chat) => {
    let holder = null;
    for (const turn of written.turns) {
      recorded.push({ holder, exchanges: [] });
      await run.take(chat, turn);
      holder = (await run.observe(chat, "turn")).agent;
    }
    return (await run.observe(chat, "all")).toolCalls;
  });
  return { recorded, seen: { replies: run.replies, calls } };
}

test.for([
  ["workflows/bookstore", "merging", 1],
  ["workflows/bookstore", "best-of-n", 1],
  ["test/cases/chat-repair", "merging", 4],
])("what is recorded of %s under %s gives the same dialogue", async ([folder, method, count], context) => {
  const [root, sources, scratch] = [join(ROOT, folder), new Sources(disk), project(context)];
  const [checked] = check([{ path: join(root, "agents.yml"), root }], disk).chatbots;
  const chatbot = { ...checked.chatbot, settings: { ...checked.chatbot.settings, method } };
  const subject = await chatSubject({ ...checked, chatbot }, new Coverage());
  const suite = readSuite(sources, join(root, "agents.test.yml"), () => {});
  for (const [index, written] of readChatTests(suite, chatbot, sources, () => {})
    .slice(0, count)
    .entries()) {
    const scripts = written.turns.map(({ script }) => script.agents);
    const first = await played(subject, written, scripts, scratch.path(`first-${index}`));
    const models = modelsOf(chatbot, first.recorded).map((model) => new Map(Object.entries(model)));
    const second = await played(subject, written, models, scratch.path(`second-${index}`));
    expect(first.seen.replies.flat().length).toBeGreaterThan(1);
    expect(second.seen).toEqual(first.seen);
  }
});
