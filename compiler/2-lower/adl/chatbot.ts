import { basename, dirname } from "node:path";
import type { Start } from "../../../runtime/core/index.js";
import { reportCutText, type TextKeys } from "../../1-parse/cut-text.js";
import { readFields } from "../../1-parse/fields.js";
import { withoutYamlEnding, type Sources } from "../../1-parse/sources.js";
import { entriesIn, entryOf, nodesIn, scalarAt, type YamlEntry, type YamlNode } from "../../1-parse/yaml.js";
import type { Chatbot } from "../../3-ir/chatbot/index.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { nearest } from "../../diagnostics/suggest.js";
import { PromptFiles } from "../prompt-files.js";
import { readRules } from "../written-rules.js";
import { openAgent } from "./agents.js";
import { lowerLabels } from "./labels.js";
import { Library } from "./library.js";
import { lowerApprovals, lowerHandOver } from "./people.js";
import { lowerRules } from "./rules.js";
import { PROGRAM } from "./schema.js";
import { readSettings } from "./settings.js";

const TEXT_KEYS: TextKeys = {
  text: /^(bot|prompt|description|strategy|(else )?if|return|q|a|fallback|exit)$/,
  data: /^(set|args|fallback|exit)$/,
};

/** Nothing if the file cannot be parsed. */
export function lowerChatbot(
  sources: Sources,
  path: string,
  report: Report,
  runStart: Start,
): Chatbot | undefined {
  const root = sources.parse(path, report);
  if (root?.kind !== "map") return undefined;
  const { file } = root.span;
  const start = file.span(root.span.start, root.span.start + 1);
  const entries = entriesIn(root).filter(({ key }) => !key.text.startsWith("x-"));
  const own = { ...root, entries: entries.filter(isProgramKey) };
  const fields = readFields(own, PROGRAM, { name: "a chatbot", span: start }, report);
  reportCutText(root, TEXT_KEYS, report);
  const library = new Library(own, fields.tools, sources, report, runStart);

  const opened = entries.filter((entry) => !isProgramKey(entry)).map((entry) => openAgent(entry, report));
  const heads = new Map(opened.map(({ head }) => [head.name, head]));
  if (!heads.has("main")) {
    const meant = heads.get(nearest("main", heads.keys()) ?? "");
    report("agent-unknown", meant?.span ?? start, "There is no agent `main`, where a conversation starts.", {
      help: meant
        ? "Did you mean `main`?"
        : "Add a flow agent of that name, with a step that calls the first agent.",
      replacement: meant && "main",
    });
  }
  const promptFiles = new PromptFiles(sources);
  const directory = { agents: heads, library, sources, promptFiles, called: new Set(calledIn(root)), report };
  const agents = opened.flatMap((agent) => agent.lower(directory) ?? []);
  const rules = lowerRules(readRules(fields, report), directory, start);
  const handOver = lowerHandOver(fields.hand_over, directory);
  const { name, settings, file: config } = readSettings(dirname(path), sources, report);
  const stem = withoutYamlEnding(basename(path));
  const labels = lowerLabels(fields, agents, library, report);
  const { files, ...functions } = library.finish();
  return {
    file,
    files: [file, ...(config ? [config] : []), ...files, ...promptFiles.opened.keys()],
    name: name ?? ((stem === "agents" && basename(dirname(path))) || stem),
    isNamedByFolder: name === undefined && stem === "agents",
    agents: new Map(agents.map((agent) => [agent.name, agent])),
    ...functions,
    labels,
    rules,
    handOver,
    approvals: lowerApprovals(fields.approvals, directory),
    settings,
  };
}

/** An agent may be called `tools` too. */
function isProgramKey({ key, node }: YamlEntry): boolean {
  const keys = Object.keys(PROGRAM.shape);
  const isAgent = scalarAt(node, "type") ?? entryOf(node, "steps") ?? entryOf(node, "prompt");
  return !isAgent && (keys.includes(key.text) || Boolean(nearest(key.text, keys)));
}

function calledIn(node: YamlNode): string[] {
  const callee = scalarAt(node, "call");
  return callee ? [callee.text] : nodesIn(node).flatMap(calledIn);
}
