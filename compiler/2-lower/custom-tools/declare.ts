import { dirname, resolve } from "node:path";
import type { LockedTool, ServerTool } from "../../../runtime/tools/custom/definitions.js";
import type { Sources, WrittenPath } from "../../1-parse/sources.js";
import { entryOf, scalarsIn, type YamlNode } from "../../1-parse/yaml.js";
import type { CustomTools, DeclaredServer, FunctionFile } from "../../3-ir/custom-tools.js";
import type { Program } from "../../3-ir/workflow.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { pathFrom } from "../../support/paths.js";
import { readFunctions } from "./functions.js";
import { lockedTools, lockPathOf } from "./lock.js";
import { readServers, type ServerDeclaration } from "./servers.js";
import { offeredName, ToolTable } from "./tool-table.js";

/** Reads `mcp_servers` and `tools` in all the files of a program. Nothing if none has either. */
export function declareTools(
  { entry, workflows }: Program,
  sources: Sources,
  report: Report,
): Declarations | undefined {
  const roots = [...new Set(workflows.map(({ file }) => sources.peek(file.path)))]
    .filter((root) => root !== undefined)
    .filter((root) => entryOf(root, "mcp_servers") ?? entryOf(root, "tools"));
  if (roots.length === 0) return undefined;
  const declarations = new Declarations(dirname(entry.file.path), sources, report);
  for (const root of roots) declarations.read(root);
  return declarations;
}

export class Declarations {
  readonly table = new ToolTable();
  private readonly servers: DeclaredServer[] = [];
  readonly files: FunctionFile[] = [];
  private readonly paths = new Set<string>();
  /** Two files may declare the same server or name the same file, and then they share it. */
  private readonly seen = new Set<string>();

  constructor(
    private readonly home: string,
    private readonly sources: Sources,
    private readonly report: Report,
  ) {}

  get tools(): CustomTools {
    return { servers: this.servers, files: this.files, paths: [...this.paths] };
  }

  read(root: YamlNode): void {
    this.readServers(root);
    for (const item of scalarsIn(entryOf(root, "tools")?.node)) this.addFile(item);
  }

  readServers(root: YamlNode): void {
    const folder = pathFrom(this.home, dirname(root.span.file.path));
    for (const declaration of readServers(root, folder, this.report)) this.addServer(declaration);
  }

  private addServer(declaration: ServerDeclaration | undefined): void {
    if (declaration) this.paths.add(lockPathOf(declaration.span.file.path));
    const locked = declaration && lockedTools(declaration, this.sources, this.report);
    if (!declaration || !locked) return void (this.table.isComplete = false);
    const { server, span, prefix } = declaration;
    if (!this.isNew(JSON.stringify([server, prefix]))) return;
    const tools = locked.map((tool) => serverTool(tool, offeredName(server.name, prefix + tool.name)));
    // Two servers often share several tool names, and one `prefix` fixes all the clashes.
    if (!tools.every((tool) => this.table.add(tool, prefix + tool.locked.name, span, this.report)))
      this.table.isComplete = false;
    this.table.addServer(server.name, tools);
    this.servers.push({ server: { ...server, tools }, span });
  }

  addFile(written: WrittenPath): void {
    const { text, span } = written;
    const path = resolve(dirname(span.file.path), text.replaceAll("\\", "/"));
    if (!this.isNew(path)) return;
    const functions = readFunctions(path, written, this.sources, this.paths, this.report);
    if (!functions) return void (this.table.isComplete = false);
    for (const { tool, span: at } of functions) this.table.add(tool, tool.exportName, at, this.report);
    const definitions = new Map(functions.map(({ tool, span: at }) => [tool.spec.name, at]));
    const tags = new Map(functions.map((each) => [each.tool.spec.name, each.tags]));
    this.files.push({ path, span, tools: functions.map(({ tool }) => tool), definitions, tags });
  }

  private isNew(key: string): boolean {
    return !this.seen.has(key) && Boolean(this.seen.add(key));
  }
}

export function serverTool(locked: LockedTool, name: string): ServerTool {
  const { description, inputSchema, outputSchema, readOnlyHint, idempotentHint } = locked;
  return {
    spec: {
      name,
      description,
      // Providers refuse an object with no `properties`.
      parameters: { ...inputSchema, properties: inputSchema["properties"] ?? {} },
      ...(readOnlyHint && { readOnly: true }),
      ...((readOnlyHint || idempotentHint) && { idempotent: true }),
    },
    returns: outputSchema,
    locked,
  };
}
