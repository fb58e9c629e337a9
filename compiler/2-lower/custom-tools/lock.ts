import { basename } from "node:path";
import * as z from "zod/mini";
import { lookUp, type ValueMap } from "../../../runtime/core/index.js";
import { MAX_FILE_LENGTH } from "../../../runtime/files/yaml.js";
import { isDeeperThan, type LockedTool } from "../../../runtime/tools/custom/definitions.js";
import type { SourceFile } from "../../1-parse/source.js";
import { withoutYamlEnding, type Sources } from "../../1-parse/sources.js";
import type { Code } from "../../diagnostics/catalogue.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import type { ServerDeclaration } from "./servers.js";

const FORMAT = 1;
/** Schemas are walked by recursion, here and by providers. */
const MAX_DEPTH = 200;

const jsonSchema = z.custom<ValueMap>(
  (value) => typeof value === "object" && value !== null && !Array.isArray(value),
);

const LOCK = z.object({
  format: z.literal(FORMAT),
  servers: z.record(
    z.string(),
    z.object({
      declaration: z.string(),
      tools: z.array(
        z.object({
          name: z.string(),
          description: z.string(),
          inputSchema: jsonSchema,
          outputSchema: z.optional(jsonSchema),
          readOnlyHint: z.optional(z.boolean()),
          idempotentHint: z.optional(z.boolean()),
          openWorldHint: z.optional(z.boolean()),
        }),
      ),
    }),
  ),
});

export type Lock = z.output<typeof LOCK>;

/** Each file with `mcp_servers` has a lock file of its own, so that a module brings its tools to every caller. */
export function lockPathOf(workflowPath: string): string {
  return `${withoutYamlEnding(workflowPath)}.lock.json`;
}

export function printLock(servers: Lock["servers"]): string {
  return `${JSON.stringify({ format: FORMAT, servers }, undefined, 2)}\n`;
}

/** The lock, or the end of a sentence that says what is wrong with the file. */
export function parseLock({ text, isTooLong }: SourceFile): Lock | string {
  if (isTooLong) return `has more than ${MAX_FILE_LENGTH} characters`;
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    return /^<{7}/m.test(text) ? "holds a merge conflict" : "is not JSON";
  }
  if (isDeeperThan(json, MAX_DEPTH)) return `is nested more than ${MAX_DEPTH} deep`;
  const format = z.object({ format: z.number() }).safeParse(json).data?.format;
  if (format !== undefined && format !== FORMAT)
    return `has the format ${format}, and this spexc reads the format ${FORMAT}`;
  const { data, error } = LOCK.safeParse(json);
  return data ?? `is damaged at \`${error.issues[0]?.path.join(".") || "its start"}\``;
}

/** What the lock file says that a server offers. */
export function lockedTools(
  { server: { name }, span, digest }: ServerDeclaration,
  sources: Sources,
  report: Report,
): readonly LockedTool[] | undefined {
  const path = lockPathOf(span.file.path);
  const fail = (code: Code, message: string): undefined =>
    void report(code, span, message, { help: "Run `spexc lock` on this file, and commit what it writes." });
  const file = sources.open(path);
  const lock = file && parseLock(file);
  const fileName = `\`${basename(path)}\``;
  if (typeof lock === "string") return fail("lock-invalid", `${fileName} ${lock}.`);
  const entry = lock && lookUp(lock.servers, name);
  if (!entry) return fail("lock-missing", `The tools of \`${name}\` are not recorded in ${fileName}.`);
  if (entry.declaration === digest) return entry.tools;
  return fail("lock-stale", `\`${name}\` has changed since ${fileName} was written.`);
}
