import { expect, test } from "vitest";
import { stringify } from "yaml";
import { emit } from "../../../../compiler/index.js";
import { Run } from "../../../../runtime/core/index.js";
import { checkChatbot, main } from "../../../compiler/2-lower/adl/support.js";
import { loadWorkflow } from "../../../support/load.js";
import { chooser } from "../../../support/programs.js";
import { project } from "../../../support/project.js";
import { typeErrorsIn } from "../../../support/tsc.js";
import { generateChatbot, MESSAGES, repliesByTheBook } from "./reference.js";

const COUNT = Number(process.env.SPEXC_PROGRAMS ?? 100);
const HOST = {
  perform: () => Promise.reject(new Error("these flows need no model")),
  recordedFailure: () => undefined,
  env: () => undefined,
  report: () => {},
  overrides: {},
};

async function moduleOf(chatbots) {
  const { files } = await emit(chatbots, { bundles: "none" });
  return files.find(({ kind }) => kind === "typescript").text;
}

/** The modules of those programs that have no endless loop, which is the only error that one may have. */
async function* compiled(count) {
  for (let seed = 0; seed < count; seed += 1) {
    const agents = generateChatbot(seed);
    const { chatbots, found, report } = checkChatbot(agents);
    const errors = found.filter(({ severity }) => severity === "error").map(({ code }) => code);
    expect(
      errors.filter((code) => code !== "loop-endless"),
      report,
    ).toEqual([]);
    if (errors.length > 0) continue;
    yield { seed, agents, text: await moduleOf(chatbots) };
  }
}

test("random flows say what a plain reading of their steps says", async () => {
  let replies = 0;
  for await (const { seed, agents, text } of compiled(COUNT)) {
    const chatbot = loadWorkflow({ "agents.ts": text });
    const { pick } = chooser(seed);
    for (let round = 0; round < 4; round += 1) {
      const messages = Array.from({ length: 10 }, () => pick(MESSAGES));
      const expected = repliesByTheBook(agents, messages);
      const said = [];
      let state;
      for (const message of messages.slice(0, expected.length)) {
        const result = await chatbot.turn({ state, conversation: "c" }).checked(Run.on(HOST), { message });
        state = JSON.parse(JSON.stringify(result.state));
        said.push(result.replies);
      }
      expect(said, `seed ${seed}: ${JSON.stringify(messages)}\n${stringify(agents)}`).toEqual(expected);
      replies += said.flat().length;
    }
  }
  expect(replies).toBeGreaterThan(COUNT * 20);
});

test("their TypeScript passes a strict check", async (context) => {
  const files = {};
  for await (const { seed, text } of compiled(COUNT / 5)) files[`bot${seed}.ts`] = text;
  expect(Object.keys(files).length).toBeGreaterThan(COUNT / 10);
  const odd = checkChatbot(main([{ call: "toString" }, { if: 'the user claims "constructor"', then: [] }]), {
    "tools.py": "def toString(): pass",
  });
  files["odd.ts"] = await moduleOf(odd.chatbots);
  expect(await typeErrorsIn(project(context, files))).toBe("");
});
