/** Saves a dialogue that failed as an ordinary test, in the file of its simulation. */

import { realpathSync } from "node:fs";
import { Sources } from "../../../../compiler/1-parse/sources.js";
import type { Chatbot } from "../../../../compiler/3-ir/chatbot/index.js";
import { hasErrors, reportInto, type Diagnostic } from "../../../../compiler/diagnostics/diagnostic.js";
import { mapTexts } from "../../../../runtime/journal/search.js";
import type { Secrets } from "../../../../runtime/journal/secrets.js";
import { disk, write } from "../../../system/files.js";
import { editFile, Refusal, type Edit } from "../../../yaml-edit/index.js";
import { readChatTests, type ChatTest, type Simulation } from "../../chat/chat-test.js";
import { modelsOf } from "../../chat/recorded-model.js";
import { readSuite } from "../../suite.js";
import { ChatRun } from "../chat-run.js";
import type { ChatSubject } from "../subjects.js";
import type { Dialogue } from "./dialogue.js";

/**
 * Returns the new test's name. It is run first, and the file is written only if it has the same dialogue and the same
 * failures. If not, this throws a `Refusal`.
 */
export async function saveDialogue(
  subject: ChatSubject,
  simulation: Simulation,
  dialogue: Dialogue,
  secrets: Secrets,
  folder: string,
): Promise<string> {
  if (dialogue.failures.length === 0)
    throw new Refusal("Every expectation holds, and an ordinary test has no limit on turns.");
  const { path } = simulation.span.file;
  const original = disk.read(path) ?? "";
  const tests = testsIn(path, original, subject.program);
  const index = tests.findIndex(({ name }) => name === simulation.name);
  if (index < 0) throw new Refusal("The file no longer has the simulation.");
  let name = `${simulation.name} (saved)`;
  for (let count = 2; tests.map((each) => each.name).includes(name); count += 1)
    name = `${simulation.name} (saved ${count})`;

  const models = modelsOf(subject.program, dialogue.turns);
  const turns = dialogue.turns.map(({ user, replies, operator }, turn) => ({
    user,
    ...(Object.keys(models[turn] ?? {}).length > 0 && { model: models[turn] }),
    ...(operator.length > 0 && { operator }),
    // Not `bot`, which a fix would break.
    ...(replies.length > 0 && { "x-bot": replies.join("\n") }),
  }));
  const masked: unknown = mapTexts(JSON.parse(JSON.stringify(turns)), (text) => secrets.mask(text));
  const copy = ["tests", tests.length];
  const edits: Edit[] = [
    { kind: "duplicate", path: ["tests", index] },
    { kind: "move", path: ["tests", index + 1], to: ["tests", tests.length + 1] },
    { kind: "set", path: [...copy, "name"], value: name },
    { kind: "remove", path: [...copy, "simulate"] },
    { kind: "set", path: [...copy, "turns"], value: masked },
  ];
  // The model's answers are those to the requests of one method.
  if (simulation.otherMethods?.length)
    edits.splice(-1, 0, { kind: "set", path: [...copy, "also_under"], value: [] });
  const text = editFile(original, edits);

  const saved = testsIn(path, text, subject.program).at(-1);
  if (!saved || "customer" in saved) throw new Refusal("The test could not be added to the file.");
  await checkReplay(subject, saved, dialogue, secrets, folder);
  if (disk.read(path) !== original) throw new Refusal("The file has changed meanwhile.");
  write(realpathSync(path), text);
  return name;
}

function testsIn(path: string, text: string, chatbot: Chatbot): (ChatTest | Simulation)[] {
  const diagnostics: Diagnostic[] = [];
  const report = reportInto(diagnostics);
  const sources = new Sources({ ...disk, read: (each) => (each === path ? text : disk.read(each)) });
  const suite = readSuite(sources, path, report);
  const tests = suite ? readChatTests(suite, chatbot, sources, report) : [];
  if (hasErrors(diagnostics)) throw new Refusal(`The file would have an error: ${diagnostics[0]?.message}`);
  return tests;
}

async function checkReplay(
  subject: ChatSubject,
  test: ChatTest,
  { turns, failures }: Dialogue,
  secrets: Secrets,
  folder: string,
): Promise<void> {
  const run = new ChatRun(subject, test, folder, new Set());
  const found = await run.failures(test.turns);
  const isSame = (a: readonly string[], b: readonly string[] = []): boolean =>
    secrets.mask(a.join("\n")) === secrets.mask(b.join("\n"));
  const differs = turns.findIndex(({ replies }, index) => !isSame(replies, run.replies[index]));
  if (differs >= 0)
    throw new Refusal(`With the model mocked, the chatbot says something else in turn ${differs + 1}.`);
  if (
    !isSame(
      failures.map(({ message }) => message),
      found.map(({ message }) => message),
    )
  )
    throw new Refusal(
      `With the model mocked, the test ${found[0] ? `fails in another way: ${found[0].message}` : "passes."}`,
    );
}
