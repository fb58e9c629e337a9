/** Where untrusted text can decide a chatbot's call that acts, or where it sends private data. */

import { CODE_TOOLS, FILES_CELL, type Start } from "../../../../runtime/core/index.js";
import type { Chatbot } from "../../../3-ir/chatbot/index.js";
import type { Label } from "../../../diagnostics/diagnostic.js";
import { sourcesOf } from "../../flows/calls.js";
import { describeSource, type FlowFinding } from "../../flows/report.js";
import type { Cells } from "../cells.js";
import { ChatLabels } from "./functions.js";
import { FlowGraph, type CallSite } from "./graph.js";

export interface ChatFlow extends Pick<FlowFinding, "flow" | "path" | "notes"> {
  readonly site: CallSite;
}

export interface ChatFlows {
  readonly graph: FlowGraph;
  /** Those with no guard, in the order of the calls. A call with both has that of acting first. */
  readonly flows: readonly ChatFlow[];
}

/** Nothing if the chatbot has no unguarded flow. */
export function flowsIn(chatbot: Chatbot, cells: Cells, start: Start): ChatFlows | undefined {
  const labels = new ChatLabels(chatbot, start);
  const hasSource =
    chatbot.labels.some(({ key }) => key === "untrusted") ||
    [...chatbot.functions.keys()].some((name) => labels.of(name).untrusted);
  if (!hasSource) return undefined;
  const graph = new FlowGraph(chatbot, labels, cells);
  const flows = graph.sites.flatMap((site) => flowsAt(graph, site));
  return flows.length > 0 ? { graph, flows } : undefined;
}

function flowsAt(graph: FlowGraph, site: CallSite): ChatFlow[] {
  const { name, span } = site.function;
  const labels = graph.labels.of(name);
  const { guards, isFixed } = graph.rulesOn(name);
  const undermined = guards.flatMap((each) => graph.pathTo(graph.readsIn(each), "untrusted") ?? []);
  if (undermined.length < guards.length) return [];
  const notes = undermined.map(({ read }) => ({
    span: read.span,
    message: "this guards nothing, since it can hold untrusted text",
  }));

  const flows: ChatFlow[] = [];
  const isChosen = site.caller === "model" && !isFixed;
  const mayAct = labels.acts && (isChosen || Boolean(labels.hasModelThatActs));
  const choice = mayAct ? graph.pathTo(site.readsFor(), "untrusted") : undefined;
  if (choice) {
    const message = isChosen
      ? `the model can call \`${name}\``
      : `a model of \`${name}\` reads it, and can act`;
    flows.push({ site, flow: "acts", path: [...choice.path, { span, message }], notes });
  }
  if (!labels.sends) return flows;

  const files = labels.reads.length > 0 ? [{ cell: FILES_CELL, span }] : [];
  const isCode = CODE_TOOLS.includes(graph.chatbot.functions.get(name)?.spec.name ?? "");
  const reads = [...labels.addresses.flatMap((each) => site.readsFor(each)), ...(isCode ? files : [])];
  const address = graph.pathTo(reads, "untrusted");
  // A page is the address of what is typed into it.
  const page = sourcesOf("tool", site.function, labels).filter(
    ({ label }) => label === "untrusted" && labels.addresses.length === 0,
  );
  const start: Label[] = address?.path ?? page.map(describeSource);
  const [data] = graph.pathTo([...site.readsFor(), ...files], "private")?.path ?? [];
  if (start.length === 0 || !data) return flows;
  const end = isChosen
    ? { span, message: `the model chooses where \`${name}\` sends` }
    : { span: address?.read.span ?? span, message: `it decides where \`${name}\` sends` };
  return [...flows, { site, flow: "sends", path: [...start, end], notes: [data, ...notes] }];
}
