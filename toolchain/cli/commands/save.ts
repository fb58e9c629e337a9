import { join, relative } from "node:path";
import { isTestPath } from "../../../compiler/1-parse/sources.js";
import { runMain } from "../../../runtime/hosts/cli/process.js";
import { printable } from "../../../runtime/hosts/display.js";
import { EXIT, UsageError } from "../../../runtime/hosts/exit.js";
import { isRun } from "../../../runtime/journal/index.js";
import { stableKey, type Store } from "../../../runtime/storage/store.js";
import { saveAsRow } from "../../saved-runs/row.js";
import { saveAsTest } from "../../saved-runs/test.js";
import { DATA_DIR } from "../flags/serve.js";
import { placeOfRun, storeAt, type RunPlace } from "../run-place.js";

/** `spexc runs save`. It is apart from the other subcommands, since it builds the program. */
export default function saveCommand(
  run: string,
  file: string,
  { name, store }: { readonly name?: string; readonly store?: string },
): Promise<void> {
  return runMain(async () => {
    const isTest = isTestPath(file);
    if (!isTest && !/\.jsonl$/i.test(file))
      throw new UsageError(`${file} is neither a test file, such as x.test.yaml, nor a .jsonl file of data`);
    if (name?.trim() === "") throw new UsageError("--name is empty");
    const saved = await (isTest ? saveAsTest : saveAsRow)(
      await placeOf(await storeAt(store), run),
      file,
      name,
    );
    const lines = [
      `Added the ${isTest ? "test" : "row"} "${saved.name}" to ${file}.`,
      saved.folder && `Its files are in ${relative("", saved.folder)}.`,
      saved.masked.length > 0 && `Masked ${saved.masked.join(", ")}.`,
      isTest || saved.result !== undefined
        ? "It expects what the run gave. If that was wrong, correct it."
        : "The run has no result, so add the expected answer.",
      saved.lacking?.length && `Add what the other rows also have: ${saved.lacking.join(", ")}.`,
    ];
    console.error(printable(lines.filter(Boolean).join("\n")));
    return EXIT.done;
  });
}

/** The id may be that of a server's run. */
async function placeOf(store: Store, run: string): Promise<RunPlace> {
  const runDir = join(stableKey(store, DATA_DIR), "runs", run);
  return (await isRun(store, runDir)) ? { store, runDir } : await placeOfRun(store, run);
}
