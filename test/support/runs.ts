import { join } from "node:path";
import { parseJournal } from "../../runtime/journal/reader.js";
import { lastText } from "./model-server.js";
import { project, workflow } from "./project.js";

export const task = (instruction, rest = {}) => ({ task: { instruction, ...rest } });
export const tool = (name, given, rest = {}) => ({ tool: { name, arguments: given, ...rest } });
export const fanOut = (items, steps, rest = {}) => ({
  for_each: { variable: "item", in: items, concurrency: 8, steps, ...rest },
});
export const never = () => new Promise<never>(() => {});

/** A model that says what it was asked, so that a result shows every request behind it. */
export const echo = (body) => `<${lastText(body)}>`;

/** Steps that each need the one before. */
export const chain = (...instructions) =>
  instructions.map((text, index) => task(index === 0 ? text : `${text} {{prev_output}}`, { name: text }));

/** A built workflow and a model server, for tests that start several processes. `model.answer` may be replaced. */
export async function runner(context, steps, rest = {}, files = {}) {
  const user = project(context, files);
  const model = { answer: echo as (body, index: number) => unknown };
  const server = await user.serve((body, index) => model.answer(body, index) as never);
  let bundle;
  const self = {
    ...user,
    model,
    server,
    async edit(newSteps, newRest = rest) {
      user.write("workflow.yaml", workflow(newSteps, newRest));
      bundle = await user.build();
    },
    /** The promise carries the `child`. `asked` has the last message of each request that this process made. */
    start(args: string[] = [], { env = {}, stdin = "", runDir = "run" } = {}) {
      const from = server.requests.length;
      const ended = user.node([bundle, "--json", "--run-dir", runDir, ...args], {
        env: { ...server.env, LLM_RETRIES: "0", ...env },
        stdin,
      });
      const outcome = ended.then((end) => {
        const requests = server.requests.slice(from);
        return { ...end, ...JSON.parse(end.stdout || "{}"), requests, asked: requests.map(lastText) };
      });
      return Object.assign(outcome, { child: ended.child });
    },
    resume: (args: string[] = [], options = {}) => self.start(["--resume", ...args], options),
    replay: (args: string[] = [], options = {}) =>
      self.start(["--replay", "run", ...args], { runDir: "again", ...options }),
    /** Sends the signal when the model is asked something that starts with `prefix`, and never answers that. */
    async stopAt(
      prefix,
      args: string[] = [],
      { signal = "SIGKILL", ...options }: Record<string, unknown> = {},
    ) {
      const { answer } = model;
      const running = self.start(args, options);
      model.answer = (body, index) =>
        lastText(body).startsWith(prefix)
          ? (running.child.kill(signal as never), never())
          : answer(body, index);
      return await running.finally(() => (model.answer = answer));
    },
    history: (runDir = "run") => parseJournal(Buffer.from(self.journal(runDir)), runDir).history,
    journal: (runDir = "run") => user.read(join(runDir, "journal.jsonl")),
    bundle: () => bundle,
  };
  await self.edit(steps);
  return self;
}

/** Tools of the user's own. `pay` adds a line to ledger.txt, then ends the process if the file `crash` exists. */
export const PAYMENTS = {
  "tools.ts": `import { appendFileSync, existsSync, rmSync } from "node:fs";

/** Pay someone. */
export function pay({ to }: { to: string }): string {
  appendFileSync("ledger.txt", to + "\\n");
  if (existsSync("crash")) {
    rmSync("crash");
    process.kill(process.pid, "SIGKILL");
  }
  return "paid " + to;
}
`,
  "ledger.txt": "",
};
export const WITH_PAY = { tools: ["tools.ts"], config: { enabled_tools: ["pay"] } };
