// LangGraph as its guides show it: a StateGraph with the SQLite checkpointer.

import { Annotation, END, MessagesAnnotation, Send, START, StateGraph } from "@langchain/langgraph";
import { finish, job, prompts } from "./job.mjs";
import { ask, askWithTools, callTool, checkpointer, settings } from "./langgraph-setup.mjs";

const State = Annotation.Root({
  replies: Annotation({ reducer: (all, more) => all.concat(more), default: () => [] }),
});
const asking = (promptFor) =>
  new StateGraph(State).addNode("ask", async (state) => ({ replies: [await ask(promptFor(state))] }));
const run = (graph, input = { replies: [] }) =>
  graph.compile({ checkpointer }).invoke(job.isResume ? null : input, settings);

const workloads = {
  cold: () => run(asking(() => prompts.cold).addEdge(START, "ask")),
  chain: () =>
    run(
      asking(({ replies }) => prompts.link(replies.at(-1) ?? ""))
        .addEdge(START, "ask")
        .addConditionalEdges("ask", ({ replies }) => (replies.length < job.size ? "ask" : END)),
    ),
  fanout: () =>
    run(
      asking(({ index }) => prompts.item(index)).addConditionalEdges(START, () =>
        Array.from({ length: job.size }, (_, index) => new Send("ask", { index })),
      ),
    ),
  async agent() {
    const graph = new StateGraph(MessagesAnnotation)
      .addNode("model", async ({ messages }) => ({ messages: [await askWithTools(messages)] }))
      .addNode("tools", ({ messages }) => ({ messages: messages.at(-1).tool_calls.map(callTool) }))
      .addEdge(START, "model")
      .addEdge("tools", "model")
      .addConditionalEdges("model", ({ messages }) => (messages.at(-1).tool_calls?.length ? "tools" : END));
    const { messages } = await run(graph, { messages: [{ role: "user", content: prompts.agent(job.size) }] });
    return { replies: [messages.at(-1).content] };
  },
};

finish((await workloads[job.workload]()).replies);
