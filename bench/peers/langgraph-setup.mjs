import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { ChatOpenAI } from "@langchain/openai";
import { connection, FAN_OUT_WIDTH, job, lookUp, MODEL } from "./job.mjs";

export const checkpointer = SqliteSaver.fromConnString(`${job.folder}/checkpoints.db`);
export const settings = {
  configurable: { thread_id: "run" },
  durability: "sync",
  recursionLimit: 1e6,
  maxConcurrency: FAN_OUT_WIDTH,
};

const model = new ChatOpenAI({
  model: MODEL,
  apiKey: connection.apiKey,
  configuration: connection,
  maxRetries: 0,
});
const tools = [
  {
    type: "function",
    function: { name: "look_up", parameters: { type: "object", properties: { key: { type: "string" } } } },
  },
];

export const ask = async (prompt) => (await model.invoke(prompt)).content;
export const askWithTools = (messages) => model.invoke(messages, { tools });
export const callTool = ({ id, args }) => ({ role: "tool", tool_call_id: id, content: lookUp(args) });
