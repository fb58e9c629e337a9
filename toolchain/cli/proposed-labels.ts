import { entryOf, scalarsIn, type YamlNode } from "../../compiler/1-parse/yaml.js";
import { serverTool } from "../../compiler/2-lower/custom-tools/declare.js";
import type { ServerDeclaration } from "../../compiler/2-lower/custom-tools/servers.js";
import { offeredName } from "../../compiler/2-lower/custom-tools/tool-table.js";
import { wordsOf } from "../../compiler/3-ir/addresses.js";
import { ownServerTool, ProgramLabels } from "../../compiler/3-ir/trust.js";
import { DEFAULT_START } from "../../runtime/core/index.js";
import type { LockedTool } from "../../runtime/tools/custom/definitions.js";

const READING = /(^|_)(get|read|list|search|fetch|find|view|browse|download|scrape|crawl|query)(_|$)/;
const OTHERS_TEXT =
  /(^|_)(e?mail|inbox|message|thread|chat|issue|comment|review|ticket|pull_request|post|feed|news|web|page|url|event|attachment)s?(_|$)/;

/** The labels that a server's tools get from its hints, and the tools that its author should consider as untrusted. */
export function proposeLabels(
  { server, span, prefix }: ServerDeclaration,
  locked: readonly LockedTool[],
  root: YamlNode | undefined,
): string[] {
  const decided = ["untrusted", "trusted"].flatMap((key) => scalarsIn(entryOf(root, key)?.node));
  const tools = locked.map((tool) => serverTool(tool, offeredName(server.name, prefix + tool.name)));
  const labels = new ProgramLabels(
    tools.map((tool) => ownServerTool(tool, span)),
    [],
  );
  const labelled = tools.map(({ spec }) => ({ ...spec, ...labels.ofTool(spec.name, DEFAULT_START) }));
  const proposed = labelled.filter(
    ({ name, description, acts, untrusted }) =>
      !untrusted &&
      !decided.some(({ text }) => text === name || text === server.name) &&
      (!acts || READING.test(wordsOf(name))) &&
      OTHERS_TEXT.test(wordsOf(`${name} ${description}`)),
  );
  const namesOf = (some: typeof labelled): string[] => some.map(({ name }) => name);
  const groups = {
    untrusted: namesOf(labelled.filter(({ untrusted }) => untrusted)),
    acts: namesOf(labelled.filter(({ acts }) => acts)),
    "can send": labelled.flatMap(({ name, sends, addresses }) =>
      sends ? `${name} (${addresses.join(", ")})` : [],
    ),
  };
  const advice = [
    "  If third parties write what these return, add this line. Otherwise list them under `trusted`.",
    `    untrusted: [${namesOf(proposed).join(", ")}]`,
  ];
  return [
    ...Object.entries(groups).flatMap(([label, names]) =>
      names.length > 0 ? `  ${label}: ${names.join(", ")}` : [],
    ),
    ...(proposed.length > 0 ? advice : []),
  ];
}
