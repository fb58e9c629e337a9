/** Where untrusted text can decide a chatbot's call that acts, or where it sends private data. */

import { CODE_TOOLS, FILES_CELL, type Start } from "../../../../runtime/core/index.js";
import { untestedAddresses } from "../../../3-ir/addresses.js";
import type { Chatbot } from "../../../3-ir/chatbot/index.js";
import type { Label } from "../../../diagnostics/diagnostic.js";
import { sourcesOf } from "../../flows/calls.js";
import { describeSource, type FlowFinding } from "../../flows/report.js";
import type { Cells } from "../cells.js";
import { ChatbotLabels } from "./functions.js";
import { FlowGraph, type CallSite, type Read } from "./graph.js";

export interface ChatFlow extends Pick<FlowFinding, "flow" | "untested" | "path" | "notes"> {
  readonly site: CallSite;
}

export interface ChatFlows {
  readonly graph: FlowGraph;
  /** Those with no guard, in the order of the calls. A call with both has that of acting first. */
  readonly flows: readonly ChatFlow[];
}

/** There is a flow if `choice` or `page` is untrusted, each guard is too, and a call that `sends` has private `data`. */
export interface ChatSink {
  readonly site: CallSite;
  readonly flow: ChatFlow["flow"];
  readonly untested?: ChatFlow["untested"];
  /** A model chooses the call and its arguments. */
  readonly isChosen: boolean;
  readonly choice: readonly Read[];
  /** A page is the address of what is typed into it. */
  readonly page: readonly Label[];
  readonly data: readonly Read[];
  readonly guards: readonly (readonly Read[])[];
}

/** Nothing if the chatbot has no unguarded flow. */
export function flowsIn(chatbot: Chatbot, cells: Cells, start: Start): ChatFlows | undefined {
  const graph = graphOf(chatbot, cells, start);
  const flows = graph ? sinksOf(graph).flatMap((sink) => flowInto(graph, sink) ?? []) : [];
  return graph && flows.length > 0 ? { graph, flows } : undefined;
}

/** Nothing if the chatbot has no untrusted text. */
export function graphOf(chatbot: Chatbot, cells: Cells, start: Start): FlowGraph | undefined {
  const labels = new ChatbotLabels(chatbot, start);
  const hasSource =
    chatbot.labels.some(({ key }) => key === "untrusted") ||
    [...chatbot.functions.keys()].some((name) => labels.of(name).untrusted);
  return hasSource ? new FlowGraph(chatbot, labels, cells) : undefined;
}

export function sinksOf(graph: FlowGraph): ChatSink[] {
  return graph.sites.flatMap((site) => {
    const { name, span } = site.function;
    const labels = graph.labels.of(name);
    const { guards, isFixed } = graph.rulesOn(name);
    const isChosen = site.caller === "model" && !isFixed;
    const call = { site, isChosen, guards: guards.map((each) => graph.readsIn(each)) };
    const files = labels.reads.length > 0 ? [{ cell: FILES_CELL, span }] : [];
    const given = [...site.readsFor(), ...files];
    const mayAct = labels.acts && (isChosen || Boolean(labels.hasModelThatActs));
    const acting: ChatSink[] = mayAct
      ? [{ ...call, flow: "acts", choice: labels.workflow ? given : site.readsFor(), page: [], data: [] }]
      : [];
    if (!labels.sends) return acting;

    if (labels.workflow) {
      // It may supply either end of the flow itself. One that lies wholly within it is its own to guard.
      const sending = { ...call, flow: "sends", page: [] } as const;
      const own = [site.result];
      return [...acting, { ...sending, choice: given, data: own }, { ...sending, choice: own, data: given }];
    }
    const isCode = CODE_TOOLS.includes(graph.chatbot.functions.get(name)?.spec.name ?? "");
    const choice = [...labels.addresses.flatMap((each) => site.readsFor(each)), ...(isCode ? files : [])];
    const page = sourcesOf("tool", site.function, labels)
      .filter(({ label }) => label === "untrusted" && labels.addresses.length === 0)
      .map(describeSource);
    const sending: ChatSink = { ...call, flow: "sends", choice, page, data: given };
    const untested = untestedBy(graph, name);
    const open = {
      ...sending,
      choice: untested.flatMap((each) => site.readsFor(each)),
      guards: [],
      untested,
    };
    return [...acting, sending, ...(untested.length > 0 ? [open] : [])];
  });
}

/** The addresses of a function that its guards leave open. All parameters of a workflow count as addresses, so it has none. */
export function untestedBy(graph: FlowGraph, name: string): string[] {
  const { addresses, workflow } = graph.labels.of(name);
  const { tested = [] } = graph.rulesOn(name);
  const tool = graph.chatbot.functions.get(name)?.spec.name ?? name;
  return workflow ? [] : untestedAddresses(tool, addresses, tested);
}

function flowInto(graph: FlowGraph, sink: ChatSink): ChatFlow | undefined {
  const { site, flow, untested, isChosen, guards } = sink;
  const { name, span } = site.function;
  const undermined = guards.flatMap((each) => graph.pathTo(each, "untrusted") ?? []);
  const choice = graph.pathTo(sink.choice, "untrusted");
  const start = choice?.path ?? sink.page;
  if (start.length === 0 || undermined.length < guards.length) return undefined;
  const notes = undermined.map(({ read }) => ({
    span: read.span,
    message: "this guards nothing, since it can hold untrusted text",
  }));
  if (flow === "acts") {
    const message = isChosen
      ? `the model can call \`${name}\``
      : `a model of \`${name}\` reads it, and can act`;
    return { site, flow, path: [...start, { span, message }], notes };
  }
  const [data] = graph.pathTo(sink.data, "private")?.path ?? [];
  const end = isChosen
    ? { span, message: `the model chooses where \`${name}\` sends` }
    : { span: choice?.read.span ?? span, message: `it decides where \`${name}\` sends` };
  return data && { site, flow, untested, path: [...start, end], notes: [data, ...notes] };
}
