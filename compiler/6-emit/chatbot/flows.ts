/** What a chatbot with an unguarded flow needs to follow labels at run time. Any other gets none of it. */

import {
  DEFAULT_START,
  DIALOGUE_CELL,
  type ChatFlowPlan,
  type FunctionPlan,
} from "../../../runtime/core/index.js";
import type { Step } from "../../3-ir/chatbot/index.js";
import { operandsOf, stepsOf } from "../../3-ir/chatbot/walk.js";
import { inputLabels } from "../../3-ir/trust.js";
import { verdictsOf } from "../../4-analyze/chatbot/flows/functions.js";
import { ChatbotLabels } from "../../4-analyze/chatbot/flows/functions.js";
import type { FlowGraph, Read } from "../../4-analyze/chatbot/flows/graph.js";
import { untestedBy, type ChatFlows } from "../../4-analyze/chatbot/flows/index.js";
import { addressesAmong, withoutEmpty } from "../../5-optimize/guard/plan.js";
import { method, options, statement, type Code, type Statement } from "../typescript/code.js";
import type { ChatbotFile } from "./file.js";
import { FLOW } from "./state.js";

export function planOf({ graph, flows }: ChatFlows): ChatFlowPlan {
  const { chatbot } = graph;
  const sends = flows.some(({ flow }) => flow === "sends");
  const inputs = graph.inputs.map(([cell, { name }]) => {
    const { untrusted, private: secret } = inputLabels(chatbot, name);
    const source = `\`${name}\``;
    return [cell, { ...(untrusted && { untrusted: source }), ...(secret && { private: source }) }] as const;
  });
  const texts = [...chatbot.agents.values()].flatMap((agent) => [
    ...(agent.kind === "llm" ? agent.prompt : []),
    ...stepsOf(agent).flatMap(operandsOf),
  ]);
  const functions = [...chatbot.functions.keys()].map((name) => [name, planFor(graph, name)] as const);
  return withoutEmpty({
    tools: graph.labels.declared,
    inputs: Object.fromEntries(inputs),
    written: sends ? addressesAmong([{ kind: "text", parts: texts, span: chatbot.file.span(0, 0) }]) : [],
    functions: Object.fromEntries(functions.filter(([, plan]) => Object.keys(plan).length > 0)),
    sends: sends || undefined,
  });
}

function planFor(graph: FlowGraph, name: string): FunctionPlan {
  const { guards, bound, isFixed } = graph.rulesOn(name);
  const { workflow } = graph.labels.of(name);
  return withoutEmpty({
    guards: guards.map((conditions) => cellsOf(graph, graph.readsIn(conditions))),
    untested: untestedBy(graph, name),
    bound: Object.fromEntries(
      Array.from(bound, ([key, value]) => [key, cellsOf(graph, graph.readsIn([value]))]),
    ),
    verdicts: verdictsOf(graph.chatbot.functions.get(name)),
    ...(isFixed && { isFixed }),
    ...(workflow && { workflow }),
  });
}

/** For each cell that the step sets, what goes before that. It is empty where no label can arrive. */
export function labelling(found: ChatFlows | undefined, step: Step): Statement[][] {
  if (!found) return [];
  const { graph } = found;
  return graph.movesOf(step).map(({ cell, reads }) => {
    const from = cellsOf(graph, reads);
    // An arg loses its old label, which the conversation never does.
    const mayChange =
      (cell === DIALOGUE_CELL ? from : graph.labelled([{ cell, span: step.span }])).length > 0;
    return mayChange ? [statement(method(FLOW, "label", cell, from).doc)] : [];
  });
}

/** What the arguments of a function's call are made of. */
export function originOf(found: ChatFlows | undefined, { args }: Step & { kind: "call" }): Code | undefined {
  if (!found) return undefined;
  const all = args.map(
    ({ name, source }) => [name, cellsOf(found.graph, found.graph.readsIn([source]))] as const,
  );
  return options(all.filter(([, cells]) => cells.length > 0));
}

/** As with a workflow, a chatbot that declares no label and no rule keeps its requests. */
export function emitQuoting(file: ChatbotFile): Code | undefined {
  const { chatbot } = file;
  const declares =
    chatbot.labels.length > 0 || chatbot.rules.some((rule) => rule.kind !== "approve" || rule.when);
  if (!declares) return undefined;
  const labels = new ChatbotLabels(chatbot, DEFAULT_START);
  const used = [...chatbot.agents.values()].flatMap((agent) => (agent.kind === "llm" ? agent.uses : []));
  const names = new Set(used.flatMap(({ name }) => (labels.of(name).untrusted ? name : [])));
  return names.size > 0 ? file.helper("quoteResults", [...names]) : undefined;
}

function cellsOf(graph: FlowGraph, reads: readonly Read[]): string[] {
  return [...new Set(graph.labelled(reads).map(({ cell }) => cell))];
}
