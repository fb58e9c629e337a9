import { basename, dirname, join, resolve } from "node:path";
import { realToolName, type Start } from "../../../runtime/core/index.js";
import { REQUEST_LIMITS } from "../../../runtime/model/models.js";
import type { SourceFile, Span } from "../../1-parse/source.js";
import { isYamlPath, type Sources } from "../../1-parse/sources.js";
import { scalarsIn, type YamlMap, type YamlNode, type YamlScalar } from "../../1-parse/yaml.js";
import type { Chatbot, ChatFunction } from "../../3-ir/chatbot/index.js";
import { typeOfTool } from "../../3-ir/schema-type.js";
import { BUILT_IN_TOOLS } from "../../3-ir/tools.js";
import { filesOf } from "../../3-ir/workflow.js";
import type { Details, Report } from "../../diagnostics/diagnostic.js";
import { nearest, suggest } from "../../diagnostics/suggest.js";
import { pathFrom } from "../../support/paths.js";
import { Declarations } from "../custom-tools/declare.js";
import { builtInFunction, workflowFunction } from "./foreign-functions.js";
import { PythonModules, type PythonModule } from "./python/modules.js";
import type { PythonFunction } from "./python/signatures.js";

interface Entry {
  readonly function: ChatFunction;
  readonly span: Span;
  readonly module?: PythonModule;
}

/** The functions that a chatbot can name. Files that it does not list are read only when a name needs them. */
export class Library {
  private readonly home: string;
  private readonly python: PythonModules;
  private readonly declarations: Declarations;
  private readonly listed = new Map<string, Entry>();
  private readonly used = new Map<string, Entry>();
  private readonly workflowFiles: SourceFile[] = [];
  /** The Python files beside the program, if it lists no files. */
  private readonly beside: readonly string[] = [];
  private unreadTypeScript: string | undefined;

  constructor(
    private readonly root: YamlMap,
    tools: YamlNode | undefined,
    private readonly sources: Sources,
    private readonly report: Report,
    private readonly start: Start,
  ) {
    this.home = dirname(root.span.file.path);
    this.python = new PythonModules(sources);
    this.declarations = new Declarations(this.home, sources, report);
    this.declarations.readServers(root);
    for (const item of scalarsIn(tools)) this.addFile(item);
    if (tools) return;
    // Asking for it lets a watcher see it appear.
    sources.open(join(this.home, "tools.py"));
    this.beside = sources.pathsIn(this.home).filter((path) => path.endsWith(".py"));
    this.unreadTypeScript = sources.open(join(this.home, "tools.ts"))?.text;
  }

  /** False if a mistake hides some functions. An unknown name may then be one of them, and raises no second error. */
  get isComplete(): boolean {
    return this.declarations.table.isComplete;
  }

  get names(): string[] {
    const beside = this.beside.flatMap((path) => functionNamesOf(this.python.read(path)));
    return [...new Set([...this.listed.keys(), ...beside, ...this.declarations.table.names])];
  }

  isOwn(name: string): boolean {
    return this.own(name) !== undefined;
  }

  /** What is found counts as used. */
  find(name: string): ChatFunction | undefined {
    const entry = this.used.get(name) ?? this.own(name) ?? this.builtIn(name);
    if (entry) this.used.set(name, entry);
    return entry?.function;
  }

  /** The real name of a function, or those of a server's tools. They do not count as used. */
  toolsMeantBy(name: string): string[] {
    const entry = this.used.get(name) ?? this.own(name) ?? this.builtIn(name);
    return [...(entry ? [entry.function.spec.name] : []), ...this.declarations.table.ofServer(name)];
  }

  /** The name by which a model knows a function that has been found. Providers refuse some, such as one with a space. */
  offeredName(name: string): string {
    const entry = this.used.get(name);
    if (!entry || REQUEST_LIMITS.toolName.test(name)) return name;
    this.used.set(entry.function.spec.name, entry);
    return entry.function.spec.name;
  }

  helpFor(name: string, others: readonly string[] = []): Details {
    const own = [...others, ...this.names];
    if (nearest(name, own) !== undefined) return suggest(name, own);
    if (nearest(name, BUILT_IN_TOOLS) !== undefined) return suggest(name, BUILT_IN_TOOLS);
    return {
      help: "Functions come from the files under `tools`, or else from Python files and `tools.ts` beside this one.",
    };
  }

  finish(): Pick<Chatbot, "functions" | "functionNames" | "customTools" | "pythonFiles" | "files"> {
    const entries = [...this.used.values()];
    const needed = [...entries, ...this.listed.values()].flatMap(({ module }) => module ?? []);
    const modules = this.python.withImports(needed);
    for (const module of modules) for (const mistake of module.mistakes) this.report(...mistake);
    for (const {
      span,
      module,
      function: { spec },
    } of new Set(entries)) {
      const tags = module?.functions.get(spec.name)?.tags;
      if (typeof tags === "string") this.report("tool-invalid", span, tags);
    }
    const customTools = this.declarations.tools;
    return {
      functions: new Map([...this.used].map(([name, entry]) => [name, entry.function])),
      functionNames: [
        ...this.listed.keys(),
        ...[...needed, this.python.read(join(this.home, "tools.py"))].flatMap(functionNamesOf),
        ...this.declarations.table.names,
      ],
      customTools,
      pythonFiles: modules.map((module) => ({
        location: pathFrom(this.home, module.file.path),
        text: module.file.text,
        functions: entries.filter((entry) => entry.module === module).map((entry) => entry.function.spec),
      })),
      files: [
        ...modules.map(({ file }) => file),
        ...customTools.files.flatMap(({ path }) => this.sources.open(path) ?? []),
        ...this.workflowFiles,
      ],
    };
  }

  private builtIn(name: string): Entry | undefined {
    const found = builtInFunction(realToolName(name));
    return found && { function: found, span: this.root.span };
  }

  private own(name: string): Entry | undefined {
    const entry = this.listed.get(name) ?? this.besideProgram(name);
    if (this.unreadTypeScript !== undefined && (!entry || this.unreadTypeScript.includes(name))) {
      this.unreadTypeScript = undefined;
      this.declarations.addFile({ text: "tools.ts", span: this.root.span.file.span(0, 0) });
    }
    const { table, files } = this.declarations;
    const tool = table.find(name);
    if (!tool) return entry;
    const kind = files.some(({ tools }) => tools.some((each) => each === tool)) ? "typescript" : "mcp";
    const span = table.spanOf(name) ?? this.root.span;
    if (entry) this.reportConflict(name, entry.span, span);
    return entry ?? { function: { kind, spec: tool.spec, resultType: typeOfTool(tool).returns }, span };
  }

  /** Programs may share a folder, so a file with the program's own name goes first, and then `tools.py`. */
  private besideProgram(name: string): Entry | undefined {
    const ranked = ["tools.py", basename(this.root.span.file.path).replace(/\.\w+$/, ".py")];
    const rank = (path: string = ""): number => ranked.indexOf(basename(path));
    const rankOf = ({ module }: Entry): number => rank(module?.file.path);
    const modules = this.beside
      .filter((path) => rank(path) >= 0 || this.sources.open(path)?.text.includes(name))
      .toSorted((a, b) => rank(b) - rank(a))
      .flatMap((path) => this.python.read(path) ?? []);
    const [best, second] = modules
      .flatMap((module) => {
        const found = module.functions.get(name);
        return found ? pythonEntry(found, module) : [];
      })
      // A script that only imports a function is not needed for it, and must not be run.
      .filter((entry) => rankOf(entry) >= 0 || entry.span.file === entry.module?.file);
    if (best && second && rankOf(best) === rankOf(second)) this.reportConflict(name, second.span, best.span);
    // A file that has the name but not the function may have a syntax error.
    const suspects = best ? [] : modules.filter(({ file }) => file.text.includes(name));
    for (const mistake of suspects.flatMap(({ mistakes }) => mistakes))
      if (mistake[0] === "python-syntax") this.report(...mistake);
    return best;
  }

  private addFile(item: YamlScalar): void {
    const { text, span } = item;
    const path = resolve(this.home, text.replaceAll("\\", "/"));
    if (/\.m?[jt]s$/.test(path)) return this.declarations.addFile(item);
    let entries: [string, Entry][] | undefined;
    if (!path.endsWith(".py") && !isYamlPath(path)) {
      this.report(
        "value-invalid",
        span,
        `\`tools\` lists files, and \`${text}\` is not one that has functions.`,
        {
          help: "Its name must end in `.py`, `.ts` or `.yaml`.",
        },
      );
    } else if (this.sources.expectFile(path, item, this.report))
      entries = isYamlPath(path) ? this.readWorkflow(path, item) : this.readPython(path);

    if (!entries) this.declarations.table.isComplete = false;
    for (const [name, entry] of entries ?? []) {
      const other = this.listed.get(name);
      // Files may each have a helper of the same name, so a clash counts only if the chatbot names it.
      if (!other) this.listed.set(name, entry);
      else if (other.span.file !== entry.span.file && this.root.span.file.text.includes(name))
        this.reportConflict(name, entry.span, other.span);
    }
  }

  private readPython(path: string): [string, Entry][] | undefined {
    const module = this.sources.openText(path, this.report) && this.python.read(path);
    return module && [...module.functions].map(([name, found]) => [name, pythonEntry(found, module)]);
  }

  private readWorkflow(path: string, item: YamlScalar): [string, Entry][] | undefined {
    const found = workflowFunction(path, item, this.root, this.sources, this.report, this.start);
    if (!found) return undefined;
    const { entry, workflows } = found.analysis.program;
    this.workflowFiles.push(...workflows.flatMap(filesOf));
    for (const { file } of workflows) {
      // A conversation has one toolbox, which the workflow's own tools join.
      const root = this.sources.peek(file.path);
      if (root) this.declarations.read(root);
    }
    return [[entry.name, { function: found, span: entry.span }]];
  }

  private reportConflict(name: string, span: Span, other: Span): void {
    this.report("tool-conflict", span, `There are two functions called \`${name}\`.`, {
      related: [{ span: other, message: "the other one" }],
      help: "Rename one, or list under `tools` just the files that this chatbot needs.",
    });
  }
}

function pythonEntry({ spec, sets, untyped, span, tags }: PythonFunction, module: PythonModule): Entry {
  return {
    function: { kind: "python", spec, sets, untyped, span, tags: typeof tags === "string" ? {} : tags },
    span,
    module,
  };
}

function functionNamesOf(module: PythonModule | undefined): string[] {
  return [...(module?.functions.keys() ?? [])];
}
