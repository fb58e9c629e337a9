import { stringify } from "yaml";
import { project } from "../../../support/project.js";

export const flow = (steps, rest = {}) => ({ type: "flow agent", description: "A flow.", ...rest, steps });
export const llm = (prompt, rest = {}) => ({ type: "llm agent", description: prompt, prompt, ...rest });
export const ensemble = (contains, rest = {}) => ({ type: "ensemble agent", contains, ...rest });

export const systemOf = ({ messages }) => messages[0].content;
export const latestOf = ({ messages }) => messages.findLast(({ role }) => role === "user").content;
/** `{ agent, ... }` is short for an answer with that one request. */
export function say({ agent, ...rest }) {
  const { blocked, ...request } = rest;
  return { say: JSON.stringify(agent ? { blocked, requests: [{ agent, ...request }] } : rest) };
}

/** Gives these answers in order. One with `call` or `status: 400` is the server's own; any other is sent as JSON. */
export const inOrder =
  (...answers) =>
  (_, index) => {
    const answer = answers[index] ?? { status: 400, say: "no answer was expected" };
    return typeof answer === "string" || answer.call || typeof answer.status === "number"
      ? answer
      : say(answer);
  };

/** A built chatbot. Its first agent is called from `main`, unless there is one. */
export async function chatbot(context, agents, files = {}) {
  const [first] = Object.keys(agents).filter((name) => agents[name].type);
  const program = stringify({ main: flow([{ call: first }]), ...agents }, { version: "1.1" });
  const folder = project(context, { "agents.yml": program, ...files });
  const bundle = await folder.build("agents.yml");
  const start = (lines, env, args = []) =>
    folder.node([bundle, "--json", "--conversation", "c", "--run-dir", "chats", ...args], {
      env: { LLM_RETRIES: "0", ...env },
      stdin: lines.map((line) => `${line}\n`).join(""),
    });
  return {
    ...folder,
    bundle,
    start,
    /** One process, which continues with the folder's one conversation. */
    async talk(lines, answer = inOrder(), { args = [], env = {} } = {}) {
      const server = await folder.serve(answer);
      const ended = await start(lines, { ...server.env, ...env }, args);
      const turns = ended.stdout
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line));
      return { ...ended, turns, said: turns.map(({ bot }) => bot), requests: server.requests };
    },
  };
}
