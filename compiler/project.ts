import { basename, sep } from "node:path";
import type { Start } from "../runtime/core/index.js";
import { isPromptPart, isTestPath, isYamlPath, Sources, type FileReader } from "./1-parse/sources.js";
import { isChatbot } from "./2-lower/adl/detect.js";
import { Modules } from "./2-lower/agentspex/modules.js";
import { isWorkflow } from "./2-lower/agentspex/workflow.js";
import { filesOf, type Program } from "./3-ir/workflow.js";
import { checkProgram } from "./4-analyze/checks/index.js";
import { Analysis } from "./4-analyze/index.js";
import { checkChatbots, type CheckedChatbot } from "./chatbots.js";
import { reportInto, tidy, type Diagnostic } from "./diagnostics/diagnostic.js";
import { applySilences } from "./diagnostics/silence.js";
import { reached } from "./support/graphs.js";

export type { CheckedChatbot };

/** A file to check. Paths are absolute. */
export interface InputFile {
  readonly path: string;
  /** The folder whose tree the out folder mirrors. */
  readonly root: string;
}

export interface CheckOptions {
  /** Other files of the project. Those that use an input are checked too, and a workflow as their module. */
  readonly neighbours?: readonly InputFile[];
  /** Report an input that does not look like a program, rather than ignore it. */
  readonly insist?: boolean;
  /** Whether runs will have the network or mounts, which some labels of tools depend on. By default, neither. */
  readonly start?: Start;
}

export interface CheckedProgram extends InputFile {
  readonly analysis: Analysis;
}

export interface CheckResult {
  readonly programs: readonly CheckedProgram[];
  readonly chatbots: readonly CheckedChatbot[];
  readonly diagnostics: readonly Diagnostic[];
  /** Every path that was read or looked for. */
  readonly touched: readonly string[];
}

interface Lowered extends InputFile {
  readonly program?: Program;
  readonly paths: ReadonlySet<string>;
  readonly diagnostics: Diagnostic[];
}

/** Reads and checks programs. It never throws on what a file holds. `Sources` keep what they parsed for the next check. */
export function check(
  inputs: readonly InputFile[],
  reader: FileReader | Sources,
  { neighbours = [], insist, start }: CheckOptions = {},
): CheckResult {
  const sources = reader instanceof Sources ? reader : new Sources(reader);
  for (const { path } of inputs) sources.accept(path);
  const { chatbots, diagnostics: aboutChatbots } = checkChatbots(inputs, neighbours, sources, start);
  const wanted = inputs.filter(({ path }) => (insist ? !isChatbot(sources, path) : isProgram(sources, path)));
  const candidates = [
    ...wanted,
    ...usersOf(inputs, neighbours, sources).filter(({ path }) => isProgram(sources, path)),
  ];
  const entries = lowerEntries(candidates, sources).filter(({ paths }) =>
    inputs.some(({ path }) => paths.has(path)),
  );

  const programs = entries.flatMap(({ path, root, program, diagnostics }) => {
    if (!program) return [];
    const analysis = new Analysis(program, start);
    checkProgram(analysis, diagnostics);
    return [{ path, root, analysis }];
  });
  const files = new Set([
    ...programs.flatMap(({ analysis }) =>
      analysis.program.workflows.flatMap(({ file, promptFiles }) => [file, ...promptFiles.keys()]),
    ),
    ...chatbots.flatMap(({ chatbot }) => chatbot.files.filter(({ path }) => isYamlPath(path))),
  ]);
  return {
    programs,
    chatbots,
    diagnostics: tidy(
      applySilences(files, [...entries.flatMap(({ diagnostics }) => diagnostics), ...aboutChatbots]),
    ),
    touched: sources.touched,
  };
}

/** YAML that does not parse is reported only if its text shows what it was meant to be. */
export function isProgram(sources: Sources, path: string): boolean {
  if (isTestPath(path) || isPromptPart(path)) return false;
  const text = sources.open(path)?.text.replace(/\0+/g, "");
  if (text === undefined) return true;
  if (!/workflow|goal/.test(text) || /\.(py|m?[jt]s)$/.test(path) || isChatbot(sources, path)) return false;
  const root = sources.peek(path);
  if (root) return isWorkflow(root);
  const hasKey = (key: string): boolean => new RegExp(`(^|[{,])[ \\t]*["']?${key}["']?:`, "m").test(text);
  return /^goal:|^workflow:\s*(#.*\n\s*)*[-[]/m.test(text) || (hasKey("goal") && hasKey("workflow"));
}

const DECLARES_TOOLS = /\b(tools|mcp_servers)\b/;
const NAMES_PROMPT_FILE = /\b(file|examples)["']?\s*:|\{\{\s*>/;

/** The neighbours that may use an input: those that mention its file name, and those that mention them. */
function usersOf(
  inputs: readonly InputFile[],
  neighbours: readonly InputFile[],
  sources: Sources,
): InputFile[] {
  const textOf = ({ path }: InputFile): string => sources.open(path)?.text ?? "";
  // Code may be imported from anywhere, so it counts for all that declare tools. So may a partial, for all with a prompt file.
  const signs = new Set(
    inputs.flatMap(({ path }) =>
      isYamlPath(path) ? [] : isPromptPart(path) ? NAMES_PROMPT_FILE : DECLARES_TOOLS,
    ),
  );
  const indirect = neighbours.filter((each) => [...signs].some((sign) => sign.test(textOf(each))));
  const roots = new Set([...inputs, ...indirect].map(({ path }) => path));
  const mentions = neighbours.map((neighbour) => ({ neighbour, names: fileNamesIn(textOf(neighbour)) }));
  const found = reached([...inputs, ...indirect], ({ path }) => {
    const [name = ""] = fileNamesIn(basename(path));
    return mentions
      .filter(({ names }) => names.has(name) || names.has(COMPUTED_NAME))
      .map((each) => each.neighbour);
  });
  return [...indirect, ...[...found].filter(({ path }) => !roots.has(path))];
}

/** Lowers the files that no other calls. Likely callers go first, so that a module is seldom lowered as an entry. */
function lowerEntries(candidates: readonly InputFile[], sources: Sources): Lowered[] {
  const mentioned = new Set(candidates.flatMap(({ path }) => [...fileNamesIn(sources.open(path)?.text)]));
  const rank = ({ path }: InputFile): number =>
    ([...fileNamesIn(basename(path))].some((name) => mentioned.has(name)) ? 1000 : 0) +
    path.split(sep).length;
  const seen = new Set<string>();
  let entries: Lowered[] = [];
  for (const candidate of candidates.toSorted((a, b) => rank(a) - rank(b))) {
    if (seen.has(candidate.path)) continue;
    const diagnostics: Diagnostic[] = [];
    const program = Modules.lowerProgram(sources, candidate.path, reportInto(diagnostics));
    const paths = new Set([
      candidate.path,
      ...(program?.workflows.flatMap(filesOf).map(({ path }) => path) ?? []),
      ...(program?.customTools.paths ?? []),
      ...diagnostics.map(({ span }) => span.file.path),
    ]);
    for (const path of paths) seen.add(path);
    entries = [
      ...entries.filter(({ path }) => !paths.has(path)),
      { ...candidate, program, paths, diagnostics },
    ];
  }
  return entries;
}

/** What is left of `{{kind}}.yaml`, which may spell any file. */
const COMPUTED_NAME = "}.yaml";

function fileNamesIn(text: string = ""): Set<string> {
  const names = [...text.matchAll(/\.ya?ml\b/g)].map(
    ({ index }) => /\}$|[\p{L}\p{N}_-]*$/u.exec(text.slice(Math.max(0, index - 64), index))?.[0],
  );
  return new Set(names.map((name) => `${name}.yaml`));
}
