/** Adds a recorded run to a test file. The test is run first, and the file is written only if it passes. */

import { isUtf8 } from "node:buffer";
import { existsSync, realpathSync, rmSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { Sources } from "../../compiler/1-parse/sources.js";
import { entriesIn, entryOf } from "../../compiler/1-parse/yaml.js";
import { reportInto, type Diagnostic, type Report } from "../../compiler/diagnostics/diagnostic.js";
import { formatDiagnostics } from "../../compiler/diagnostics/formats/index.js";
import { check, type CheckedProgram } from "../../compiler/project.js";
import { isList, mapOf, type Value, type ValueMap } from "../../runtime/core/index.js";
import { UsageError } from "../../runtime/hosts/exit.js";
import { loadEnv } from "../../runtime/hosts/setup/environment.js";
import { disk, write } from "../system/files.js";
import { scratchFolder } from "../system/scratch.js";
import { uncountedSubject } from "../testing/harness/subjects.js";
import { runWorkflowTest } from "../testing/harness/workflow-run.js";
import { readSuite, type Suite } from "../testing/suite.js";
import { readWorkflowTests } from "../testing/workflow/workflow-test.js";
import { editFile } from "../yaml-edit/index.js";
import { Masking } from "./masking.js";
import { filesWritten, recordingOf, type Recording, type RunSource, type Saved } from "./recording.js";
import { SideFiles } from "./side-files.js";
import { hiddenVariablesOf, present, testCaseOf, type CaseContext } from "./test-case.js";

/** A longer file does not stand in the test itself. */
const MAX_INLINE_BYTES = 2000;
/** Stands in for a file that does not exist yet, until its one test is replaced. */
const NEW_FILE = "tests:\n  - name: ''\n";

export interface TestFile {
  readonly path: string;
  /** Undefined if it does not exist yet. */
  readonly text?: string;
  readonly suite: Suite;
  readonly program: CheckedProgram;
}

export async function saveAsTest(run: RunSource, path: string, given?: string): Promise<Saved> {
  const [recording, file] = [await recordingOf(run), openTestFile(path)];
  const { history, end } = recording;
  const { workflow, runId, inputs } = history.setup;
  const { program } = file.program.analysis;
  if (workflow !== program.entry.name)
    throw new UsageError(`the run is of ${workflow}, and ${path} tests ${program.entry.name}`);
  const name = given ?? runId;

  // A first pass collects all that is saved, so that a secret in one part is masked in every other.
  const givenEnv = entriesIn(entryOf(file.suite.defaults, "env")?.node).map(({ key }) => key.text);
  const contents = [...recording.contents.values()];
  const caseWith = (keep: (path: string, bytes: Buffer) => Value): Promise<ValueMap> =>
    testCaseOf(recording, { program, givenEnv, filesOf: filesBy(recording, keep) });
  const plain = await caseWith((_, bytes) => contents.push(bytes));
  const masking = new Masking(loadEnv(file.program.path, ""), [inputs, plain], contents);
  const files = new SideFiles(path, name, masking);
  const keys = await caseWith((written, bytes) =>
    bytes.length <= MAX_INLINE_BYTES && isUtf8(bytes) && !/[^\P{Cc}\n\t]|\uFEFF/u.test(String(bytes))
      ? String(bytes)
      : { from: files.add("workspace", written, bytes) },
  );
  const test = { name, ...present({ inputs: files.inputsOf(recording) }), ...masking.value(keys) };

  const hidden = hiddenVariablesOf(history).filter((each) => !givenEnv.includes(each));
  const advice =
    hidden.length > 0 ? ` If the value of ${hidden.join(" or ")} matters, give one in \`defaults.env\`` : "";
  const folder = await files.writeFor(() => addTest(file, test, advice));
  return { name, folder, masked: [...masking.used], result: end.status === "done" ? end.result : undefined };
}

/** The file need not exist. It throws if the file or its workflow has an error. An editor gives both as they are `unsaved`. */
export function openTestFile(written: string, unsaved?: Pick<TestFile, "text" | "program">): TestFile {
  const path = resolve(written);
  const text = unsaved ? unsaved.text : existsSync(path) ? (disk.read(path) ?? "") : undefined;
  const suite = strictly((report) => readSuite(sourcesWith(path, text ?? NEW_FILE), path, report));
  if (unsaved && suite.program !== unsaved.program.path)
    throw new UsageError(`${written} tests another program`);
  if (unsaved) return { ...unsaved, path, suite };
  const checked = check([{ path: suite.program, root: dirname(suite.program) }], disk, { insist: true });
  refuseErrors(checked.diagnostics);
  const [program] = checked.programs;
  if (!program || checked.chatbots.length > 0)
    throw new UsageError(`${written} tests a chatbot, and only a workflow's run can be saved`);
  return { path, text, suite, program };
}

/** `test` has the keys of a test, and must be free of secrets. `advice` ends the error if it does not pass. */
export async function addTest(file: TestFile, test: ValueMap, advice: string = ""): Promise<void> {
  const { path, text: original } = file;
  const text = await textWithTest(file, test, advice);
  if (disk.read(path) !== original) throw new UsageError(`${path} has changed meanwhile`);
  write(original === undefined ? path : realpathSync(path), text);
}

/** Throws unless the test passes. */
export async function textWithTest(file: TestFile, test: ValueMap, advice: string = ""): Promise<string> {
  const { path, text: original, suite, program } = file;
  if (suite.tests.some(({ name }) => name === test["name"]))
    throw new UsageError("the file has a test of that name already. Give another with --name");
  const value: unknown = JSON.parse(JSON.stringify(test));
  const text = editFile(original ?? NEW_FILE, [
    original === undefined
      ? { kind: "set", path: ["tests"], value: [value] }
      : { kind: "insert", path: ["tests", suite.tests.length], value },
  ]);
  const sources = sourcesWith(path, text);
  const added = strictly((report) => {
    const edited = readSuite(sources, path, report);
    return edited && readWorkflowTests(edited, program.analysis.program, sources, report).at(-1);
  });
  const [folder, used] = [scratchFolder("saved"), new Set<object>()];
  const [failure] = await runWorkflowTest(await uncountedSubject(program, added.alone), added, folder, used);
  rmSync(folder, { recursive: true, force: true });
  if (failure)
    throw new UsageError(
      `as a test, the run does not go the same way, so nothing is saved. ${failure.message}${advice}`,
    );
  // A step may fail before its request, and a rule that nothing asks for gets a warning.
  const replies = test["replies"] ?? null;
  const needed = isList(replies) ? replies.filter((_, index) => used.has(added.replies[index] ?? {})) : [];
  if (isList(replies) && needed.length < replies.length)
    return await textWithTest(file, present({ ...test, replies: needed }), advice);
  return text;
}

function filesBy(recording: Recording, keep: (path: string, bytes: Buffer) => Value): CaseContext["filesOf"] {
  return async (changes) =>
    mapOf([...(await filesWritten(recording, changes))].map(([path, bytes]) => [path, keep(path, bytes)]));
}

function sourcesWith(path: string, text: string): Sources {
  return new Sources({ ...disk, read: (each) => (each === path ? text : disk.read(each)) });
}

function strictly<Read>(read: (report: Report) => Read | undefined): Read {
  const diagnostics: Diagnostic[] = [];
  const found = read(reportInto(diagnostics));
  refuseErrors(diagnostics);
  if (found === undefined) throw new UsageError("the test file cannot be read");
  return found;
}

function refuseErrors(diagnostics: readonly Diagnostic[]): void {
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  if (errors.length > 0)
    throw new UsageError(
      `nothing is saved\n${formatDiagnostics(errors, "pretty", { base: process.cwd() }).trimEnd()}`,
    );
}
