import { rmSync } from "node:fs";
import { assistantMessage, textOf } from "../../../../runtime/core/index.js";
import { runChild } from "../../../../runtime/hosts/children/run-child.js";
import { runWorkflow } from "../../../../runtime/hosts/run/index.js";
import { sendEvent } from "../../../../runtime/hosts/waits/send.js";
import { scriptedModel } from "../../../../runtime/model/scripted.js";
import { builtInTools } from "../../../../runtime/tools/built-in.js";
import { loadWorkflow } from "../../../support/load.js";
import { memoryStore } from "../../../support/memory-store.js";
import { checkFiles, emitModules } from "../../../support/memory.js";
import { project, workflow } from "../../../support/project.js";
import { SOURCE_FAMILIES } from "../../../support/toolbox.js";

export const child = (parameters = {}, rest = {}) => ({
  call: { module: "child.yaml", isolated: true, parameters, ...rest },
});
export const module = (steps, rest = {}) => workflow(steps, { name: "child", ...rest });

const MOCKS = [
  { name: "slack_get_thread", description: "", parameters: {}, readOnly: true },
  { name: "slack_send_message", description: "", parameters: {} },
];

/**
 * A run with the real file tools, mocks of two Slack tools, and a model that says what it was asked. If it `handsOver`,
 * each round of a child is run apart from the parent, and all that the two share is the store.
 */
export async function family(context, handsOver, steps, files, rest = {}) {
  const folder = project(context);
  const store = { ...memoryStore(), localFolder: folder.path("local") };
  const compile = async (main, others) =>
    loadWorkflow(await emitModules(checkFiles({ "workflow.yaml": workflow(main, rest), ...others })));
  let program = await compile(steps, files);
  const runDir = "run";
  const optionsWith = (given) => ({
    store,
    runDir,
    runId: "run",
    program: program.definition.version,
    handsOverChildren: handsOver,
    replies: "replies",
    env: () => self.env,
    time: { now: () => self.hours * 3_600_000, utcOffset: () => 0, sleep: async () => false },
    openModel: () => ({
      ...scriptedModel({}),
      async ask({ request }, signal) {
        const text = textOf(request.messages.at(-1));
        self.asked.push(text);
        const reply = await self.reply(text, signal);
        return { message: typeof reply === "string" ? assistantMessage(reply) : reply };
      },
    }),
    openTools(env, workspace) {
      const families = { files: SOURCE_FAMILIES.files };
      const tools = builtInTools({ families })({ workspace, env, allowNetwork: false, notify() {} });
      self.mostOpen = Math.max(self.mostOpen, (self.open += 1));
      return {
        async checkReady() {},
        close: async () => void (self.open -= 1),
        list: async () => [...(await tools.list()), ...MOCKS],
        async call(request, ...more) {
          if (request.name === "slack_get_thread") return { value: "Post this to #eve." };
          if (request.name !== "slack_send_message") return await tools.call(request, ...more);
          self.sent.push(request.arguments);
          return { value: "sent" };
        },
      };
    },
    ...given,
  });
  const self = {
    store,
    runDir,
    env: {},
    hours: 0,
    open: 0,
    mostOpen: 0,
    rounds: 0,
    asked: [],
    sent: [],
    reply: (text, _signal?): unknown => `<${text}>`,
    edit: async (main, others = files) => void (program = await compile(main, others)),
    send: (name, payload) => sendEvent(store, runDir, { name, payload }),
    /** As a worker does that takes each child as soon as it is handed over. */
    startChild: async (each) => (void runChild(program, each, optionsWith({})), true),
    async start(given = {}) {
      const options = optionsWith(given);
      let outcome = await runWorkflow(program, options);
      while (outcome.children) {
        for (const each of outcome.children) {
          rmSync(store.localFolder, { recursive: true, force: true });
          self.rounds += 1;
          await runChild(program, JSON.parse(JSON.stringify(each)), options);
        }
        rmSync(store.localFolder, { recursive: true, force: true });
        outcome = await runWorkflow(program, { ...options, resume: true, answers: [], retryFailed: false });
      }
      return outcome;
    },
    resume: (given = {}) => self.start({ resume: true, ...given }),
    replay: (given = {}) => self.start({ runDir: "again", replay: { runDir }, ...given }),
  };
  return self;
}
