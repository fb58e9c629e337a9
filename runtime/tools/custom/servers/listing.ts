import { isDeepStrictEqual } from "node:util";
import {
  METHOD_NOT_FOUND,
  ProtocolError,
  specTypeSchemas,
  type Client,
  type RequestOptions,
} from "@modelcontextprotocol/client";
import { isList, isMap, mapIn, type Value, type ValueMap } from "../../../core/index.js";
import { isDeeperThan, type LockedTool } from "../definitions.js";
import { START_MS } from "./session.js";

// The SDK refuses a whole list for one tool that violates the protocol, so each tool is read here.

const MAX_PAGES = 1000;
/** Schemas are walked by recursion, here and by providers. */
const MAX_SCHEMA_DEPTH = 150;

export interface Listing {
  /** In the order of their names. */
  readonly tools: readonly LockedTool[];
  /** What the author should know about the list, each as a clause. */
  readonly notes: readonly string[];
}

export async function listTools(client: Client): Promise<Listing> {
  const notes: string[] = [];
  const tools = new Map<string, LockedTool>();
  for (const entry of await entriesOf(client, notes)) {
    const tool = lockedForm(isMap(entry) ? entry : {});
    if (typeof tool === "string") {
      notes.push(tool);
      continue;
    }
    const first = tools.get(tool.name);
    if (!first) tools.set(tool.name, tool);
    else if (!isDeepStrictEqual(first, tool)) {
      // A call may reach either, so neither one's hints can be trusted.
      const { readOnlyHint: _readOnly, idempotentHint: _idempotent, ...rest } = first;
      tools.set(tool.name, { ...rest, ...(tool.openWorldHint && { openWorldHint: true }) });
      notes.push(`it lists two tools called \`${tool.name}\`; the first is taken`);
    }
  }
  return { tools: [...tools.values()].toSorted((a, b) => (a.name < b.name ? -1 : 1)), notes };
}

async function entriesOf(client: Client, notes: string[]): Promise<Value[]> {
  const entries: Value[] = [];
  const cursors = new Set<Value | undefined>();
  for (let cursor: Value | undefined; cursors.size < MAX_PAGES;) {
    cursors.add(cursor);
    const { tools, nextCursor } = await ask(client, "tools/list", cursor ? { cursor } : {}, {
      timeout: START_MS,
    }).catch((error: unknown): ValueMap => {
      if (!cursor && error instanceof ProtocolError && error.code === METHOD_NOT_FOUND) return {};
      throw error;
    });
    if (isList(tools)) entries.push(...tools);
    cursor = nextCursor;
    if (!cursor) return entries;
    if (cursors.has(cursor)) {
      notes.push("a page's cursor came twice, so its list of tools was read only that far");
      return entries;
    }
  }
  throw new Error(`its list of tools has over ${MAX_PAGES} pages`);
}

export async function callTool(
  client: Client,
  { name, inputSchema }: LockedTool,
  given: ValueMap,
  options: RequestOptions,
): Promise<ValueMap> {
  const params = { name, arguments: given };
  if (client.getProtocolEra() !== "modern") return await ask(client, "tools/call", params, options);
  // The current protocol repeats some arguments in headers, as their schema says.
  const toolDefinition = { name, inputSchema: { ...inputSchema, type: "object" as const } };
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- It was parsed from JSON.
  return (await client.callTool(params, { ...options, toolDefinition })) as ValueMap;
}

/** The result of a request as the server sent it. */
async function ask(
  client: Client,
  method: string,
  params: ValueMap,
  options: RequestOptions,
): Promise<ValueMap> {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- It was parsed from JSON.
  return (await client.request({ method, params }, specTypeSchemas.Result, options)) as ValueMap;
}

/** The tool as the lock file records it, or why it is left out. Only hints that are set are kept. */
function lockedForm(entry: ValueMap): LockedTool | string {
  const { name, description, inputSchema, outputSchema, annotations, execution } = entry;
  if (typeof name !== "string" || name === "") return "a tool with no name is left out";
  if (isMap(execution) && execution["taskSupport"] === "required")
    return `\`${name}\` is left out, since it runs only as a background task`;
  const [input = { type: "object" }, output] = [inputSchema, outputSchema].map(schemaIn);
  if (isDeeperThan([input, output], MAX_SCHEMA_DEPTH))
    return `\`${name}\` is left out, since its schema is nested more than ${MAX_SCHEMA_DEPTH} deep`;
  const hints = isMap(annotations) ? annotations : {};
  return {
    name,
    description: typeof description === "string" ? description : "",
    inputSchema: input,
    ...(output && { outputSchema: output }),
    ...(hints["readOnlyHint"] === true && { readOnlyHint: true }),
    ...(hints["idempotentHint"] === true && { idempotentHint: true }),
    ...(hints["openWorldHint"] === true && { openWorldHint: true }),
  };
}

/** Some servers send a schema as JSON text. Its dialect is not recorded. */
function schemaIn(written: Value = null): ValueMap | undefined {
  const schema = mapIn(written);
  return schema && Object.fromEntries(Object.entries(schema).filter(([keyword]) => keyword !== "$schema"));
}
