import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import type { Span } from "../../1-parse/source.js";
import type { Sources } from "../../1-parse/sources.js";
import {
  entriesIn,
  entryOf,
  itemsOf,
  nodesIn,
  scalarAt,
  type YamlNode,
  type YamlScalar,
} from "../../1-parse/yaml.js";
import { NO_CUSTOM_TOOLS } from "../../3-ir/custom-tools.js";
import { spellingsOf, type Expression } from "../../3-ir/expression.js";
import type { Type } from "../../3-ir/types.js";
import type { Program, Workflow } from "../../3-ir/workflow.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { nearest } from "../../diagnostics/suggest.js";
import { ancestorsOf, pathFrom } from "../../support/paths.js";
import { declareTools } from "../custom-tools/declare.js";
import { ToolTable } from "../custom-tools/tool-table.js";
import { PendingJoins } from "./joined.js";
import { withPassedText } from "./passed-text.js";
import { narrowRules } from "./rules.js";
import { PendingPrompts } from "./sections.js";
import { isWorkflow, openWorkflow, variantName, type Role } from "./workflow.js";

const MAX_CHAIN_OF_MODULES = 100;

/** Finds and lowers the modules of one entry file, each once. */
export class Modules {
  readonly joins = new PendingJoins();
  readonly prompts = new PendingPrompts();
  private readonly workflows = new Map<string, Workflow>();
  private readonly roles = new Map<Workflow, Role>();
  private depth = 0;

  private constructor(
    readonly sources: Sources,
    private readonly entryPath: string,
    readonly tools: ToolTable,
    private readonly report: Report,
  ) {}

  /** Nothing if the entry file cannot be parsed. */
  static lowerProgram(sources: Sources, entryPath: string, report: Report): Program | undefined {
    const mistakes: Parameters<Report>[] = [];
    const defer: Report = (...mistake) => void mistakes.push(mistake);
    const first = new Modules(sources, entryPath, new ToolTable(), defer).lower();
    // Any file may use the tools that another declares, and only lowering finds the files.
    const declared = first && declareTools(first, sources, report);
    if (declared) return new Modules(sources, entryPath, declared.table, report).lower(declared.tools);
    for (const mistake of mistakes) report(...mistake);
    return first;
  }

  /** The file's path from the entry file's folder, which is the same wherever the build runs. */
  nameOf(path: string): string {
    return pathFrom(dirname(this.entryPath), path);
  }

  isEntryFile(path: string): boolean {
    return path === this.entryPath;
  }

  isSetByEntry(setting: string): boolean {
    return entryOf(entryOf(this.sources.peek(this.entryPath), "config")?.node, setting) !== undefined;
  }

  /** How a path written in `file` reaches the entry file's folder. */
  rootSeenFrom(file: string): string {
    return pathFrom(dirname(file), dirname(this.entryPath)) || ".";
  }

  called(written: string, span: Span, role: Role, report: Report): Workflow | undefined {
    const path = this.find(written, this.foldersFor(written, span), span, report);
    return path === undefined ? undefined : this.load(path, role, span);
  }

  /** The modules whose paths match a template. */
  matching(path: Expression, role: Role, report: Report): Map<string, Workflow> {
    const [first, ...rest] = path.kind === "text" ? path.parts : [];
    const start = typeof first === "string" ? first : "";
    const folder = start.slice(0, start.lastIndexOf("/") + 1);
    const pattern = spellingsOf([start, ...rest]);
    const isCandidate = (file: string): boolean =>
      file !== this.entryPath && file !== path.span.file.path && isWorkflow(this.sources.peek(file));
    const matches = (start === "" ? [] : this.foldersFor(start, path.span))
      .map((base) =>
        this.sources
          .filesIn(resolve(base, folder))
          .filter((file) => pattern.test(folder + basename(file)) && isCandidate(file)),
      )
      .find((files) => files.length > 0);
    if (!matches) {
      report("module-missing", path.span, "No module has a path that this can spell.", {
        help: "Modules are compiled ahead of the run, so a computed path starts with its folder, as in `modules/{{kind}}.yaml`.",
      });
    }
    const modules = new Map<string, Workflow>();
    for (const file of matches ?? []) {
      const module = this.load(file, role, path.span);
      if (module) modules.set(folder + basename(file), module);
    }
    return modules;
  }

  asTool({ text, span }: YamlScalar, toolName: string | undefined, report: Report): Workflow | undefined {
    const path = this.find(text, [dirname(span.file.path)], span, report);
    if (path === undefined) return undefined;
    const written = scalarAt(entryOf(this.sources.peek(path), "function")?.node, "return");
    const result = written?.value === null ? undefined : written;
    return this.load(path, { isEntry: false, passed: [], toolName, result }, span);
  }

  /** A file that is not a module. Its path is resolved in the same way. */
  pathOf({ text, span }: YamlScalar, report: Report): string | undefined {
    return this.find(text, this.foldersFor(text, span), span, report, "file");
  }

  data(written: YamlScalar, report: Report): YamlNode | undefined {
    const path = this.pathOf(written, report);
    return path === undefined ? undefined : this.sources.parse(path, report);
  }

  private lower(customTools: Program["customTools"] = NO_CUSTOM_TOOLS): Program | undefined {
    const entry = this.load(this.entryPath, { isEntry: true, passed: [] });
    if (!entry) return undefined;
    const lowered = { entry, workflows: [...this.workflows.values()], customTools };
    const program = withPassedText(lowered, this.joins, (module, texts) => this.variantOf(module, texts));
    this.prompts.resolve(program, this.report);
    narrowRules(program);
    return program;
  }

  private variantOf(module: Workflow, added: ReadonlyMap<string, Type>): Workflow {
    const role = this.roles.get(module);
    const texts = new Map([...(role?.texts ?? []), ...added]);
    return (role && this.load(module.file.path, { ...role, texts })) ?? module;
  }

  private load(path: string, role: Role, from?: Span): Workflow | undefined {
    const root = this.sources.parse(path, this.report);
    if (!root) return undefined;
    const result = role.result && !alwaysReturns(root, role.result.text) ? role.result : undefined;
    const key = `${path}\n${variantName({ ...role, result }) ?? ""}`;
    const known = this.workflows.get(key);
    if (known) return known;
    if (from && this.depth > MAX_CHAIN_OF_MODULES) {
      return void this.report(
        "limit-exceeded",
        from,
        `Modules call each other more than ${MAX_CHAIN_OF_MODULES} deep.`,
      );
    }
    const { workflow, lower } = openWorkflow(root, { ...role, result }, this, this.report);
    this.workflows.set(key, workflow);
    this.roles.set(workflow, role);
    this.depth += 1;
    lower();
    this.depth -= 1;
    return workflow;
  }

  /** The original falls back on the current folder. The entry file's ancestors find the same files from anywhere. */
  private foldersFor(written: string, { file }: Span): string[] {
    const ancestors = ancestorsOf(dirname(this.entryPath));
    return /^(modules|workflows)\//.test(written)
      ? [...ancestors, dirname(file.path)]
      : [dirname(file.path), ...ancestors];
  }

  private find(
    written: string,
    folders: readonly string[],
    span: Span,
    report: Report,
    noun: string = "module",
  ): string | undefined {
    const portable = written.replaceAll("\\", "/");
    const candidates = isAbsolute(written)
      ? [resolve(written)]
      : folders.map((folder) => join(folder, portable));
    const found = candidates.find((path) => this.sources.open(path));
    if (found !== undefined) return found;
    const missing = `There is no ${noun} \`${written}\`.`;
    const correction = candidates
      .map((path) => this.sources.spellings.correction(written, path))
      .find(Boolean);
    if (correction) return void report("module-missing", span, missing, correction);
    const [expected = written] = candidates;
    const meant = nearest(
      basename(expected),
      this.sources.filesIn(dirname(expected)).map((path) => basename(path)),
    );
    const replacement = meant && portable.slice(0, portable.lastIndexOf("/") + 1) + meant;
    const help = replacement
      ? `Did you mean \`${replacement}\`?`
      : `It was looked for at \`${this.nameOf(expected)}\`, seen from the entry file's folder.`;
    return void report("module-missing", span, missing, { help, replacement });
  }
}

/** Whether picking this variable changes nothing, because the file ends by returning it and returns nothing else. */
function alwaysReturns(root: YamlNode, name: string): boolean {
  const steps = itemsOf(entryOf(root, "workflow")?.node);
  const endsInReturn = entryOf(steps.at(-1), "return") !== undefined;
  // A `return` sets `prev_output` in the original, so that name always means the module's own result.
  return (
    name === "prev_output" || (endsInReturn && steps.flatMap(returnsIn).every(({ value }) => value === name))
  );
}

function returnsIn(node: YamlNode): YamlNode[] {
  const own = entriesIn(node).length === 1 ? entryOf(node, "return") : undefined;
  return own ? [own.node] : nodesIn(node).flatMap(returnsIn);
}
