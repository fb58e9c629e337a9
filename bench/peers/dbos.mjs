// DBOS, which commits each step's result to PostgreSQL.

import { DBOS } from "@dbos-inc/dbos-sdk";
import OpenAI from "openai";
import { connection, FAN_OUT_WIDTH, finish, inParallel, job, lookUp, MODEL, prompts } from "./job.mjs";

const client = new OpenAI({ ...connection, maxRetries: 0 });
const tools = [
  {
    type: "function",
    function: { name: "look_up", parameters: { type: "object", properties: { key: { type: "string" } } } },
  },
];

const complete = DBOS.registerStep(
  async (messages, rest) =>
    (await client.chat.completions.create({ model: MODEL, messages, ...rest })).choices[0].message,
  { name: "complete" },
);
const callTool = DBOS.registerStep(async (call) => lookUp(JSON.parse(call.function.arguments)), {
  name: "callTool",
});
const ask = async (content) => (await complete([{ role: "user", content }])).content;
const askInRun = DBOS.registerWorkflow(ask, { name: "ask" });

const workloads = {
  cold: async () => [await ask(prompts.cold)],
  async chain() {
    const replies = [];
    while (replies.length < job.size) replies.push(await ask(prompts.link(replies.at(-1) ?? "")));
    return replies;
  },
  // Steps must start in a fixed order, which they do here, since each takes the next index.
  fanout: () => inParallel(job.size, FAN_OUT_WIDTH, (index) => ask(prompts.item(index))),
  async agent() {
    const messages = [{ role: "user", content: prompts.agent(job.size) }];
    for (;;) {
      const reply = await complete(messages, { tools });
      if (!reply.tool_calls?.length) return [reply.content];
      messages.push(reply);
      for (const call of reply.tool_calls)
        messages.push({ role: "tool", tool_call_id: call.id, content: await callTool(call) });
    }
  },
};
const run = DBOS.registerWorkflow((workload) => workloads[workload](), { name: "run" });

DBOS.setConfig({ name: "benchmark", systemDatabaseUrl: process.env.DATABASE_URL, logLevel: "error" });
await DBOS.launch();
if (job.workload === "runs")
  finish(await inParallel(job.size, FAN_OUT_WIDTH, (index) => askInRun(prompts.item(index))));
else if (job.isResume) finish(await DBOS.retrieveWorkflow(job.folder).getResult());
else finish(await DBOS.withNextWorkflowID(job.folder, () => run(job.workload)));
// Shutting down waits for DBOS's polling loops, which is no part of the work.
process.exit();
