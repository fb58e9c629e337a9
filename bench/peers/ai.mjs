// The Vercel AI SDK, which keeps nothing on disk.

import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, stepCountIs, tool } from "ai";
import { z } from "zod";
import { connection, FAN_OUT_WIDTH, finish, inParallel, job, lookUp, MODEL, prompts } from "./job.mjs";

const model = createOpenAICompatible({ name: "local", ...connection })(MODEL);
const ask = async (prompt, rest) => (await generateText({ model, prompt, maxRetries: 0, ...rest })).text;

const workloads = {
  cold: async () => [await ask(prompts.cold)],
  async chain() {
    const replies = [];
    while (replies.length < job.size) replies.push(await ask(prompts.link(replies.at(-1) ?? "")));
    return replies;
  },
  fanout: () => inParallel(job.size, FAN_OUT_WIDTH, (index) => ask(prompts.item(index))),
  async agent() {
    const tools = { look_up: tool({ inputSchema: z.object({ key: z.string() }), execute: lookUp }) };
    return [await ask(prompts.agent(job.size), { tools, stopWhen: stepCountIs(job.size + 1) })];
  },
};

finish(await workloads[job.workload]());
