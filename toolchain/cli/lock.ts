import { dirname, relative } from "node:path";
import { lockPathOf, parseLock, printLock, type Lock } from "../../compiler/2-lower/custom-tools/lock.js";
import type { ServerDeclaration } from "../../compiler/2-lower/custom-tools/servers.js";
import { suggest } from "../../compiler/diagnostics/suggest.js";
import { lookUp, messageOf } from "../../runtime/core/index.js";
import { counted, printable } from "../../runtime/hosts/display.js";
import { EXIT } from "../../runtime/hosts/exit.js";
import { loadEnv } from "../../runtime/hosts/setup/environment.js";
import { repairSchema } from "../../runtime/model/json-schema.js";
import { unportableNames } from "../../runtime/model/tool-schema.js";
import type { LockedTool } from "../../runtime/tools/custom/definitions.js";
import { Connection } from "../../runtime/tools/custom/servers/connection.js";
import { describeDrift, driftBetween, isAsLocked } from "../../runtime/tools/custom/servers/drift.js";
import { write } from "../system/files.js";
import { proposeLabels } from "./proposed-labels.js";
import { printDiagnostics } from "./report.js";
import { declaredServers, type ServerFile } from "./servers.js";

/** Asks each declared server for its tools. */
export async function lockCommand(paths: readonly string[], flags: { check?: boolean }): Promise<number> {
  // An exit, unlike death by a signal, ends the servers too.
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(EXIT.failed));
  const { files, diagnostics } = declaredServers(paths);
  const outcomes: boolean[] = [];
  for (const file of files) outcomes.push(await lockFile(file, flags.check));
  printDiagnostics(diagnostics, "pretty", process.stderr);
  if (outcomes.length === 0 && diagnostics.length === 0) say("No file here has `mcp_servers`.");
  return diagnostics.length === 0 && !outcomes.includes(false) ? EXIT.done : EXIT.failed;
}

/** The lock file is left as it is unless every server answers. */
async function lockFile(subject: ServerFile, isCheck: boolean = false): Promise<boolean> {
  const target = relative("", lockPathOf(subject.path));
  const existing = subject.sources.open(lockPathOf(subject.path));
  const parsed = existing && parseLock(existing);
  const before = typeof parsed === "object" ? parsed.servers : {};
  if (existing && typeof parsed === "string" && !/"format"|^\s*$/.test(existing.text)) {
    say(`error: ${target} exists, and spexc did not write it`);
    return false;
  }

  const asked = await Promise.all(subject.declarations.map((each) => ask(each, subject).catch(messageOf)));
  const failures = asked.filter((each) => typeof each === "string");
  for (const failure of failures) say(`error: ${relative("", subject.path)}: ${failure}`);
  if (failures.length > 0) return false;

  const servers = Object.fromEntries(asked.filter((each) => typeof each !== "string"));
  for (const declaration of subject.declarations) {
    const { name } = declaration.server;
    const tools = lookUp(servers, name)?.tools ?? [];
    const earlier = lookUp(before, name)?.tools;
    say(
      `${name}: ${counted(tools.length, "tool")}${earlier ? describeDrift(driftBetween(earlier, tools)) : ""}`,
    );
    if (!isCheck) proposeLabels(declaration, tools, subject.sources.peek(subject.path)).forEach(say);
  }
  const isFresh = typeof parsed === "object" && isAsLocked(before, servers);
  if (isFresh) say(`${target} is up to date.`);
  else if (isCheck) say(`error: ${target} is ${existing ? "stale" : "missing"}. Run \`spexc lock\`.`);
  else {
    write(target, printLock(servers));
    say(`Wrote ${target}.`);
  }
  return isFresh || !isCheck;
}

async function ask(
  { server, digest, only }: ServerDeclaration,
  { path, entry }: ServerFile,
): Promise<[string, Lock["servers"][string]]> {
  const options = { env: loadEnv(entry, "lock"), sourceFolder: dirname(path), notify: say };
  const connection = new Connection({ ...server, only: undefined }, options);
  const { tools: offered, notes } = await connection.listTools().finally(() => connection.close());
  const tools = offered.filter(({ name }) => server.only?.includes(name) ?? true);
  for (const note of [...notes, ...tools.flatMap(notesOn)]) say(`warning: ${server.name}: ${note}`);
  const names = offered.map(({ name }) => name);
  const unknown = only.find(({ name }) => !names.includes(name));
  if (unknown)
    throw new Error(
      `\`${server.name}\` has no tool \`${unknown.name}\`. ${suggest(unknown.name, names).help ?? ""}`,
    );
  return [server.name, { declaration: digest, tools }];
}

function notesOn({ name, inputSchema, outputSchema = {} }: LockedTool): string[] {
  const ignored = Object.entries({ inputSchema, outputSchema }).flatMap(([key, schema]) =>
    repairSchema(schema).ignored.map(
      (path) => `\`${name}\`: ${key}.${path} cannot be read, and is not checked`,
    ),
  );
  const refused = unportableNames(inputSchema).map(
    (argument) =>
      `\`${name}\`: Anthropic refuses the argument name \`${argument}\`. With its models, leave this tool out of \`enabled_tools\``,
  );
  return [...ignored, ...refused];
}

function say(message: string): void {
  console.error(printable(message));
}
