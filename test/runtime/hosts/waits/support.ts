import { runWorkflow } from "../../../../runtime/hosts/run/index.js";
import { Inbox } from "../../../../runtime/hosts/waits/inbox.js";
import { scriptedModel } from "../../../../runtime/model/scripted.js";
import { assistantMessage, textOf } from "../../../../runtime/core/index.js";
import { loadWorkflow } from "../../../support/load.js";
import { memoryStore } from "../../../support/memory-store.js";
import { checkFiles, emitModules } from "../../../support/memory.js";
import { project, workflow } from "../../../support/project.js";

export const START = Date.parse("2030-01-01T00:00:00Z");
export const HOUR = 3_600_000;

export const compile = async (steps, rest = {}, files = {}) =>
  loadWorkflow(await emitModules(checkFiles({ "workflow.yaml": workflow(steps, rest), ...files })));

export const event = (name, rest = {}) => ({ wait: { event: name, ...rest } });

/** A run in this process, whose clock the test sets. Its host pauses for every wait, unless it `sleeps`. */
export async function sleeper(context, steps, rest = {}, files = {}) {
  const [store, folder] = [memoryStore(), project(context)];
  const runDir = folder.path("run");
  let program = await compile(steps, rest, files);
  const self = {
    store,
    runDir,
    hours: 0,
    sleeps: false,
    asked: [],
    reply: (text): unknown => `<${text}>`,
    now: () => START + self.hours * HOUR,
    edit: async (edited) => void (program = await compile(edited, rest, files)),
    send: (name, payload = {}) => new Inbox(store, runDir).add({ name, payload }, self.now),
    start: (options = {}) =>
      runWorkflow(program, {
        store,
        runDir,
        runId: "run",
        program: program.definition.version,
        env: () => ({}),
        openModel: () => ({
          ...scriptedModel({}),
          async ask({ request }) {
            const text = textOf(request.messages.at(-1));
            self.asked.push(text);
            return { message: assistantMessage(String(await self.reply(text))) };
          },
        }),
        replies: "replies",
        time: {
          now: self.now,
          utcOffset: () => 0,
          async sleep(until) {
            if (!self.sleeps || until === undefined) return false;
            self.hours = (until - START) / HOUR;
            return true;
          },
        },
        ...options,
      }),
    resumeAt: (hours, options = {}) => ((self.hours = hours), self.start({ resume: true, ...options })),
    replay: (options = {}) => self.start({ runDir: folder.path("again"), replay: { runDir }, ...options }),
  };
  return self;
}
