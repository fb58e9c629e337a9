/** A result as an example of its step, or as a test of it. Nothing is written here. */

import { dirname, resolve } from "node:path";
import { readsIn } from "../../../compiler/3-ir/expression.js";
import { EXPECTED } from "../../../compiler/3-ir/prompt.js";
import { filesIn, isList, isMap, toJson, type Value, type ValueMap } from "../../../runtime/core/index.js";
import { loadEnv } from "../../../runtime/hosts/setup/environment.js";
import { mapTexts } from "../../../runtime/journal/search.js";
import { modelStepsIn, nameOf } from "../../preview/locate.js";
import { Masking } from "../../saved-runs/masking.js";
import { present } from "../../saved-runs/test-case.js";
import { openTestFile, textWithTest } from "../../saved-runs/test.js";
import { plainText } from "../../yaml-edit/line-endings.js";
import type { Folder } from "../folder.js";
import type { Keeping, Subject } from "./protocol.js";
import type { Ran, Trial } from "./trial.js";

export interface Kept {
  readonly folder: Folder;
  readonly subject: Subject;
  readonly trial: Trial;
  /** Knows the program's own keys, whatever their names. */
  readonly mask: (text: string) => string;
  readonly ran: Ran & { readonly value: Value };
}

/** `path` is that of the step's file of examples, if it has one. */
export function asExample(kept: Kept, path: string | undefined): Keeping {
  const { step } = kept.trial.step.located;
  const { reads, value, result } = kept.ran;
  if (step.conversation) throw new Error("Only a `task` has examples.");
  const names = readsIn([step.instruction, ...step.attach]).map(({ variable }) => variable.name);
  const { value: row, masked } = withoutSecrets(kept, {
    ...Object.fromEntries(Object.entries(reads).filter(([name]) => names.includes(name))),
    [EXPECTED]: step.output ? value : (result.replies.at(-1) ?? ""),
  });
  if (!path) return { kind: "row", row: JSON.parse(toJson(row)), masked };
  const file = kept.folder.nameOf(resolve(dirname(step.span.file.path), path));
  const was = textOf(kept, file);
  const text = `${was.replace(/[^\n]$/, "$&\n")}${toJson(row, { ensureAscii: false })}\n`;
  return { kind: "text", file, was, text, masked };
}

/** The test is run first, with the reply that was tried. */
export async function asTest(kept: Kept): Promise<Keeping> {
  const { folder, subject, trial, ran } = kept;
  const { step, id } = trial.step.located;
  const file = subject.file.replace(/\.ya?ml$/i, ".test$&");
  const was = textOf(kept, file);
  const opened = openTestFile(folder.pathOf(file), { text: was || undefined, program: trial.checked });

  const name = nameOf(step);
  const namesakes = modelStepsIn(trial.checked.analysis.program).filter((each) => nameOf(each.step) === name);
  const written = name !== undefined && namesakes.length === 1 ? name : id;
  const titles = opened.suite.tests.map((test) => test.name);
  let number = 1;
  const title = (): string => `step ${written}, case ${number}`;
  while (titles.includes(title())) number += 1;

  const { replies } = ran.result;
  const { value: test, masked } = withoutSecrets(kept, {
    name: title(),
    step: written,
    ...present({ inputs: trial.given.inputs }),
    replies: { "*": replies.length === 1 ? replies.join() : replies },
    expect: {
      prompts: { "*": ran.instruction },
      result: isList(ran.value) || isMap(ran.value) ? { equals: ran.value } : ran.value,
    },
  });
  return { kind: "text", file, was, text: await textWithTest(opened, test), masked };
}

function withoutSecrets({ trial, mask }: Kept, plain: ValueMap): { value: ValueMap; masked: string[] } {
  if (filesIn(plain).length > 0)
    throw new Error(
      "This result was made from a file, which cannot be kept from here. `spexc runs save` keeps a whole run with its files.",
    );
  const masking = new Masking(loadEnv(trial.checked.path, ""), [plain], []);
  return { value: mapTexts(masking.value(plain), mask), masked: [...masking.used] };
}

/** As the page has it, or else as it would read it. Empty if there is no such file. */
function textOf({ folder, subject }: Kept, file: string): string {
  return subject.texts[file] ?? plainText(folder.read(file)?.text ?? "");
}
