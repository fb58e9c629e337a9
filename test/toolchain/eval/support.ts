import { lastText } from "../../support/model-server.js";
import { project, workflow } from "../../support/project.js";

export const ASK = workflow([{ task: { instruction: "{{question}}" } }], { inputs: { question: "string" } });

export const jsonLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

/** Questions whose right answer is twice their number. */
export const doubles = (count) =>
  jsonLines(
    Array.from({ length: count }, (_, index) => ({
      question: `Double ${index + 1}`,
      answer: 2 * (index + 1),
    })),
  );

export const doubling = (body) => String(2 * Number(/Double (\d+)/.exec(lastText(body))[1]));

/** A folder with a model server. `evaluate` runs `spexc eval` on its workflow, and reads the report. */
export async function evaluation(
  context,
  files,
  answer: Parameters<ReturnType<typeof project>["serve"]>[0] = doubling,
) {
  const folder = project(context, { "ask.yaml": ASK, ...files });
  const server = await folder.serve(answer);
  const start = (args, env = {}) =>
    folder.spexc(["eval", ...args], { env: { ...server.env, LLM_RETRIES: "0", ...env } });
  const evaluate = async (args, env = {}) => {
    const ended = await start([...args, "--json"], env);
    const report = JSON.parse(ended.stdout || "{}");
    return { ...ended, report, trials: report.items?.map(({ trials }) => trials[0]) };
  };
  const write = (name, text) => folder.write(name, text);
  return { ...folder, write, requests: server.requests, start, evaluate };
}
