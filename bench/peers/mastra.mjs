// Mastra workflows with libSQL storage. Its lean mode is storage version 2.

import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { Agent } from "@mastra/core/agent";
import { Mastra } from "@mastra/core/mastra";
import { createTool } from "@mastra/core/tools";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { LibSQLStore } from "@mastra/libsql";
import { z } from "zod";
import { connection, FAN_OUT_WIDTH, finish, job, lookUp, MODEL, prompts } from "./job.mjs";

const model = createOpenAICompatible({ name: "local", ...connection })(MODEL);
const tools = {
  look_up: createTool({
    id: "look_up",
    description: "Looks up a key",
    inputSchema: z.object({ key: z.string() }),
    execute: async (input) => lookUp(input),
  }),
};
const agent = new Agent({
  id: "agent",
  name: "agent",
  instructions: "Answer.",
  model,
  maxRetries: 0,
  tools: job.workload === "agent" ? tools : {},
});
const ask = async (prompt) => (await agent.generate(prompt, { maxSteps: job.size + 1 })).text;

const untyped = { inputSchema: z.any(), outputSchema: z.any() };
const step = (work) => createStep({ id: "ask", ...untyped, execute: ({ inputData }) => work(inputData) });
const start = createWorkflow({
  id: "run",
  ...untyped,
  storageVersion: Number(process.env.STORAGE_VERSION ?? 1),
});

const workloads = {
  cold: () => [start.then(step(async () => [await ask(prompts.cold)])), []],
  chain: () => [
    start.dountil(
      step(async (replies) => [...replies, await ask(prompts.link(replies.at(-1) ?? ""))]),
      async ({ inputData }) => inputData.length >= job.size,
    ),
    [],
  ],
  fanout: () => [
    start.foreach(
      step((index) => ask(prompts.item(index))),
      { concurrency: FAN_OUT_WIDTH },
    ),
    [...Array(job.size).keys()],
  ],
  agent: () => [start.then(step(async () => [await ask(prompts.agent(job.size))])), []],
};

const [workflow, inputData] = workloads[job.workload]();
const storage = new LibSQLStore({ id: "store", url: `file:${job.folder}/mastra.db` });
const mastra = new Mastra({
  workflows: { run: workflow.commit() },
  agents: { agent },
  storage,
  logger: false,
});
const run = await mastra.getWorkflow("run").createRun({ runId: "run" });
finish((await (job.isResume ? run.restart() : run.start({ inputData }))).result);
