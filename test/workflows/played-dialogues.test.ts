/**
 * Dialogues with an awkward customer, whom a model played. Another model wrote each reply from its request alone.
 * The verdicts are model-labelled.
 */

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { needs, ROOT } from "../support/processes.js";
import { project } from "../support/project.js";

const DIALOGUES = join(ROOT, "test/fixtures/dialogues");

test.for(readdirSync(DIALOGUES))("%s goes as it was judged", async (name, context) => {
  needs(context, "python3");
  const { bot, turns } = JSON.parse(readFileSync(join(DIALOGUES, name), "utf8"));
  const user = project(context, join(ROOT, "workflows", bot));
  const answers = turns.flatMap(({ model }) => model);
  const server = await user.serve((_, index) =>
    answers[index].tool_calls ? { call: answers[index].tool_calls } : JSON.stringify(answers[index]),
  );
  const { stdout, stderr } = await user.node([await user.build("agents.yml"), "--json"], {
    env: { ...server.env, LLM_RETRIES: "0" },
    stdin: turns.map((turn) => `${turn.user}\n`).join(""),
  });
  const said = stdout.trim().split("\n");
  expect(
    said.map((line) => JSON.parse(line).bot),
    stderr,
  ).toEqual(turns.map((turn) => turn.bot));
  expect(server.requests).toHaveLength(answers.length);
});
