import { lastText } from "../../support/model-server.js";
import { project } from "../../support/project.js";
import { jsonLines } from "../eval/support.js";

export const TEAMS = { parcel: "red", invoice: "green", password: "blue" };

/** Tickets whose team follows from one word, by a rule that no model could know. */
export const tickets = (count, from = 0) =>
  Array.from({ length: count }, (_, index) => {
    const [word, expected] = Object.entries(TEAMS)[index % 3];
    return { ticket: `My ${word} ${from + index} {{ticket}} \${OPENAI_API_KEY}`, expected };
  });

export const ROUTE = `# Routes a ticket.
name: route
goal: Route a ticket
config: { enabled_tools: [], model: gpt-4.1 }
inputs: { ticket: string }
workflow:
  - task:
      name: sort # by team
      instruction: "Which team takes this? {{ticket}}"
      output: { team: red | green | blue }
      save_as: sorted
  - return: sorted.team
`;

/** Answers as an example with the same word was answered, or as the instruction says, and otherwise with red. */
export function learner(body) {
  const word = /My (\w+)/.exec(lastText(body))[1];
  const shown = body.messages.slice(0, -1).findIndex(({ content }) => content.includes(`My ${word}`));
  const told = new RegExp(`${word} is (\\w+)`).exec(lastText(body))?.[1];
  return shown < 0 ? JSON.stringify({ team: told ?? "red" }) : body.messages[shown + 1].content;
}

/** A folder with a model server. `optimize` runs the command on `route.yaml`, and reads the report. */
export async function optimization(
  context,
  files,
  answer: Parameters<ReturnType<typeof project>["serve"]>[0],
) {
  const folder = project(context, { "route.yaml": ROUTE, "d.jsonl": jsonLines(tickets(36)), ...files });
  const server = await folder.serve(answer);
  const start = (args) => folder.spexc(args, { env: { ...server.env, LLM_RETRIES: "0" } });
  const optimize = async (...args) => {
    const ended = await start(["optimize", "route.yaml", "d.jsonl", "--json", ...args]);
    return { ...ended, report: JSON.parse(ended.stdout || "{}") };
  };
  return { ...folder, requests: server.requests, start, optimize };
}
