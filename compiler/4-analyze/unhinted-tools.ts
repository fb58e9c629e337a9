/** A server may set `openWorldHint` after its tools were locked. This finds the runs that would then have an unguarded flow. */

import { DEFAULT_START, obtain, type Start } from "../../runtime/core/index.js";
import type { ServerTool } from "../../runtime/tools/custom/definitions.js";
import type { Chatbot } from "../3-ir/chatbot/index.js";
import { declaredTools, type CustomTools } from "../3-ir/custom-tools.js";
import { LABEL_KEYS, type LabelDeclaration } from "../3-ir/trust.js";
import { toolsOf, usableTools } from "./analyses/needs.js";
import { Cells } from "./chatbot/cells.js";
import { flowsIn } from "./chatbot/flows/index.js";
import { unguardedFlows } from "./flows/index.js";
import type { Analysis } from "./index.js";

type Features = readonly (keyof Start)[];
type HasFlow = (supposed: readonly LabelDeclaration[], start: Start) => boolean;

const MOUNTS: readonly Features[] = [[], ["hasMount"], ["hasMount", "hasWritableMount"]];
/** Each comes after those that it includes. */
const STARTS = [...MOUNTS, ...MOUNTS.map((each): Features => [...each, "hasNetwork"])];

const known = new WeakMap<Analysis, CustomTools>();

/** The tools that the program can use. */
export function withUnsafeStarts(analysis: Analysis): CustomTools {
  const found =
    known.get(analysis) ??
    marked(
      usableTools(analysis),
      analysis.program.workflows.flatMap(({ labels }) => labels),
      (supposed, start) => unguardedFlows(analysis, start, supposed).length > 0,
      // Tools that the same steps can call have the same flows, and a server may have hundreds.
      (name) => analysis.configuredSteps.map((each) => toolsOf(each)?.includes(name)).join(),
    );
  known.set(analysis, found);
  return found;
}

export function withUnsafeStartsInChatbot(chatbot: Chatbot, tools: CustomTools): CustomTools {
  const workflows = [...chatbot.functions.values()].flatMap((each) => (each.kind === "workflow" ? each : []));
  const hasFlow: HasFlow = (supposed, start) => {
    const callers = supposed.flatMap((tool) =>
      workflows
        .filter(({ analysis }) =>
          declaredTools(usableTools(analysis)).some(({ spec }) => spec.name === tool.name),
        )
        .map(({ spec }) => ({ ...tool, name: spec.name })),
    );
    const changed = { ...chatbot, labels: [...chatbot.labels, ...supposed, ...callers] };
    return (
      flowsIn(changed, new Cells(changed), start) !== undefined ||
      workflows.some(({ analysis }) => unguardedFlows(analysis, start, supposed).length > 0)
    );
  };
  const files = [chatbot, ...workflows.flatMap(({ analysis }) => analysis.program.workflows)];
  return marked(
    tools,
    files.flatMap(({ labels }) => labels),
    hasFlow,
    (name) => (callsByName(chatbot, name) ? name : ""),
  );
}

function callsByName({ functions }: Chatbot, name: string): boolean {
  return [...functions.values()].some(({ spec }) => spec.name === name);
}

/** Tools of one group are tried together. */
function marked(
  tools: CustomTools,
  declared: readonly LabelDeclaration[],
  hasFlow: HasFlow,
  groupOf: (name: string) => string,
): CustomTools {
  const isUndecided = ({ spec, locked }: ServerTool): boolean =>
    !locked.openWorldHint &&
    !declared.some(
      ({ of, name, key }) => of === "tool" && name === spec.name && LABEL_KEYS[key].label === "untrusted",
    );
  const groups = new Map<string, LabelDeclaration[]>();
  for (const { server, span } of tools.servers)
    for (const { name } of server.tools.filter(isUndecided).map(({ spec }) => spec))
      obtain(groups, groupOf(name), () => []).push({ name, span, of: "tool", key: "untrusted" });
  const starts = new Map(
    [...groups.values()].flatMap((group) => {
      const unsafe = leastStarts((start) => hasFlow(group, start));
      return unsafe.length > 0 ? group.map(({ name }) => [name, unsafe] as const) : [];
    }),
  );
  const mark = (tool: ServerTool): ServerTool => {
    const unsafeStarts = starts.get(tool.spec.name);
    return unsafeStarts ? { ...tool, unsafeStarts } : tool;
  };
  return {
    ...tools,
    servers: tools.servers.map((each) => ({
      ...each,
      server: { ...each.server, tools: each.server.tools.map(mark) },
    })),
  };
}

function leastStarts(isUnsafe: (start: Start) => boolean): Features[] {
  const found: Features[] = [];
  for (const features of STARTS) {
    const start = { ...DEFAULT_START, ...Object.fromEntries(features.map((name) => [name, true])) };
    if (!found.some((each) => each.every((name) => start[name])) && isUnsafe(start)) found.push(features);
  }
  return found;
}
