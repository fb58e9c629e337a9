// LangGraph's functional API, which stores each task's result rather than the whole state.

import { entrypoint, task } from "@langchain/langgraph";
import { finish, inParallel, job, prompts } from "./job.mjs";
import { ask, askWithTools, callTool, checkpointer, settings } from "./langgraph-setup.mjs";

const [askTask, modelTask, toolTask] = Object.entries({ ask, askWithTools, callTool }).map(([name, work]) =>
  task(name, work),
);

const workloads = {
  async chain() {
    const replies = [];
    while (replies.length < job.size) replies.push(await askTask(prompts.link(replies.at(-1) ?? "")));
    return replies;
  },
  fanout: () => inParallel(job.size, settings.maxConcurrency, (index) => askTask(prompts.item(index))),
  async agent() {
    const messages = [{ role: "user", content: prompts.agent(job.size) }];
    for (;;) {
      const reply = await modelTask(messages);
      if (!reply.tool_calls?.length) return [reply.content];
      messages.push(reply, ...(await Promise.all(reply.tool_calls.map((call) => toolTask(call)))));
    }
  },
};

finish(
  await entrypoint({ name: "run", checkpointer }, workloads[job.workload]).invoke(
    job.isResume ? null : {},
    settings,
  ),
);
