import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../../support/processes.js";
import { project } from "../../../support/project.js";
import { say } from "./support.js";

/** Conversations that spexc 0.1.0 stored, each with its next messages and what 0.1.0 replies to them. */
const CONVERSATIONS = {
  opening: { nested: ["Size?"] },
  branch: { red: ["Small and red.", "Wrapped?"] },
  "branch-end": { left: ["Wrapped?"] },
  "inner-else": { red: ["Large and red.", "Wrapped?"] },
  else: { wide: ["Wrapped?"] },
  "last-step": { yes: ["Back in main."] },
  subflow: { Ann: ["Hello, Ann.", "Street?"] },
  "nested-subflow": { York: ["Address done.", "Saved for Ann.", "Back in main."] },
  "jump-tries": { second: ["Code?"], third: ["Locked.", "Back in main."] },
  "branch-tries": { hint: ["Code?"] },
  "ensemble-script": { "42": ["How can I help?", "Which item?"] },
  "ensemble-member": { two: ["Ordered two."] },
  parked: { two: ["Ordered two."] },
};
const ALL = Object.keys(CONVERSATIONS);

test.concurrent.for([
  ["the same program", (text) => text, ALL],
  [
    "a reworded program",
    (text) => text.replace(/bot: (Which side\?|How many\?|Name\?|Town\?)/g, "bot: Well, $1"),
    ALL,
  ],
  [
    // 0.1.0 stored no outline, so a step is found by its question, and its counters are lost.
    "a program with more steps",
    (text) => text.replace(/^( +)- bot: .*\?$/gm, "$1- set: { _asked: true }\n$&"),
    ["opening", "branch-end", "else", "last-step", "subflow", "nested-subflow", "ensemble-member"],
  ],
] as const)("conversations of format 1 resume at their step in %s", async ([, edit, names], context) => {
  const folder = project(context, join(ROOT, "test/fixtures/chat-positions-format-1"));
  folder.write("agents.yml", edit(folder.read("agents.yml")));
  const bundle = await folder.build("agents.yml");
  const { env } = await folder.serve(() => say({ status: "answer", requests: [{ agent: "order" }] }));
  for (const name of names) {
    const { stdout } = await folder.node([bundle, "--json", "--conversation", name, "--run-dir", "chats"], {
      env,
      stdin: Object.keys(CONVERSATIONS[name]).join("\n"),
    });
    const replies = stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).bot);
    expect(replies, name).toEqual(Object.values(CONVERSATIONS[name]));
  }
});
