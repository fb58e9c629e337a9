import { lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { isTestPath, isYamlPath } from "../../../compiler/1-parse/sources.js";
import { worstCaseCalls } from "../../../compiler/4-analyze/cost/index.js";
import { mayUseAnyTool, toolsNamed } from "../../../compiler/4-analyze/analyses/needs.js";
import { hasErrors } from "../../../compiler/diagnostics/diagnostic.js";
import type { CheckedProgram } from "../../../compiler/project.js";
import { DEFAULTS } from "../../../runtime/core/index.js";
import { stopOnSignals } from "../../../runtime/hosts/cli/signals.js";
import { commandLine, printable } from "../../../runtime/hosts/display.js";
import { EXIT, UsageError } from "../../../runtime/hosts/exit.js";
import { loadEnv } from "../../../runtime/hosts/setup/environment.js";
import { servedModel } from "../../../runtime/model/served.js";
import { author } from "../../scaffold/author.js";
import { checkDraft } from "../../scaffold/draft.js";
import { skillText } from "../../scaffold/skill.js";
import {
  PRE_COMMIT,
  schemaLine,
  SCHEMAS,
  STARTER_TEST,
  starterWorkflow,
  WORKFLOW_SCHEMA,
} from "../../scaffold/starter.js";
import { disk, repositoryOf } from "../../system/files.js";
import { copyManual } from "../../system/manual.js";
import { describeCost, printDiagnostics } from "../report.js";

interface NewFlags {
  readonly out?: string;
  readonly model?: string;
  readonly tries?: number;
  readonly skill?: string;
}

const DEFAULT_TRIES = 5;

/** One word or path names a starter. Anything longer describes a job, as does text in a script that has no spaces. */
export default async function newCommand(words: readonly string[], flags: NewFlags): Promise<number> {
  const given = words.join(" ").trim();
  if (flags.skill !== undefined) {
    if (given !== "") throw new UsageError("--skill takes one folder, and writes no workflow");
    const folder = join(flags.skill, "spexc");
    copyManual(folder);
    writeFileSync(join(folder, "SKILL.md"), skillText());
    console.log(`Wrote ${folder}`);
    return EXIT.done;
  }
  if (!/^[\p{LC}\p{M}\w./\\:~@+-]*$/u.test(given)) return await writeDescribed(given, flags);
  if (flags.model !== undefined || flags.tries !== undefined)
    throw new UsageError('--model and --tries need a job in several words, as in spexc new "sort my mail"');
  if (given !== "" && flags.out !== undefined) throw new UsageError("give a name or --out, but not both");

  const path = yamlPath(flags.out ?? (given || "workflow"));
  const test = path.replace(/\.\w+$/, ".test$&");
  refuseIfTaken(path, test);
  create(path, starterWorkflow(basename(path).replace(/\.\w+$/, "")));
  create(test, STARTER_TEST);
  addSchemas(dirname(path), Object.keys(SCHEMAS));
  addHook();
  const next = [
    ["spexc", "test", path],
    ["spexc", "run", path, "--param", "message=Do you ship to Norway?"],
  ];
  console.error(
    `\nThe test needs no key, and the run needs one:\n${next.map((each) => `  ${commandLine(each)}`).join("\n")}`,
  );
  return EXIT.done;
}

async function writeDescribed(
  job: string,
  { out, model = DEFAULTS.model, tries = DEFAULT_TRIES }: NewFlags,
): Promise<number> {
  const wanted = out === undefined ? undefined : yamlPath(out);
  if (wanted !== undefined) {
    refuseIfTaken(wanted);
    mkdirSync(dirname(wanted), { recursive: true });
  }
  // The drafts so far are paid for, so Ctrl-C saves the best of them.
  const { signal } = stopOnSignals(() => {});
  const say = (line: string): void => console.error(printable(line));
  const draft = await author(job, servedModel(loadEnv("", "")), { model, signal, say, tries });
  if (!draft) return EXIT.failed;

  const path = freePath(wanted ?? `${stemFor(draft.program)}.yaml`);
  const text = `${schemaLine(WORKFLOW_SCHEMA)}# Written by a model. Read it before you run it.\n${draft.text}`;
  create(path, text);
  addSchemas(dirname(path), [WORKFLOW_SCHEMA]);
  const { program, problems } = checkDraft(resolve(path), text);
  printDiagnostics(problems, "pretty", process.stderr);
  if (!program || hasErrors(problems)) {
    console.error(`\n${path} is the best draft, and it has errors. Fix them, or try a stronger --model.`);
    return EXIT.failed;
  }
  console.error(
    `\n${abilitiesOf(program)}\nIt has not been run. Read it, and then see: ${commandLine(["spexc", "run", path, "--help"])}`,
  );
  return EXIT.done;
}

function abilitiesOf({ analysis }: CheckedProgram): string {
  const tools = mayUseAnyTool(analysis) ? "all" : toolsNamed(analysis).join(", ") || "none";
  return `Tools: ${tools}. Cost: ${describeCost(worstCaseCalls(analysis))}.`;
}

/** A model chose the name, so it is not trusted as a path. */
function stemFor(program: CheckedProgram | undefined): string {
  const words = program?.analysis.program.entry.name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.join("_").slice(0, 40) || "workflow";
}

function yamlPath(written: string): string {
  const named = /(^|[/\\])\.{0,2}$/.test(written) ? join(written, "workflow") : written;
  const path = isYamlPath(named) ? named : `${named}.yaml`;
  if (isTestPath(path)) throw new UsageError(`${path} would be taken for a test file. Choose another name`);
  return path;
}

function freePath(path: string, copy: number = 1): string {
  const candidate = copy === 1 ? path : path.replace(/\.\w+$/, `_${copy}$&`);
  return isTaken(candidate) ? freePath(path, copy + 1) : candidate;
}

function refuseIfTaken(...paths: string[]): void {
  const taken = paths.find(isTaken);
  if (taken !== undefined)
    throw new UsageError(`${taken} exists, so nothing was written. Choose another name`);
}

/** A dangling symbolic link counts too. */
function isTaken(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

function create(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { flag: "wx" });
  console.log(`Wrote ${path}`);
}

function addSchemas(folder: string, names: readonly string[]): void {
  for (const name of names)
    if (!isTaken(join(folder, name)))
      create(join(folder, name), `${JSON.stringify(SCHEMAS[name]?.(), null, 2)}\n`);
}

/** pre-commit reads its file at the root of the repository. */
function addHook(): void {
  const root = repositoryOf(process.cwd()) ?? "";
  const path = relative("", resolve(root, ".pre-commit-config.yaml"));
  if (!isTaken(path)) {
    create(path, PRE_COMMIT);
    console.error("`pre-commit install` turns the hook on.");
  } else if (!disk.read(path)?.includes("spexc"))
    console.error(`${path} exists, and is left as it is. For the hook, add:\n\n${PRE_COMMIT}`);
}
