/** Writes a chatbot's flow graph, for the theorem about untrusted text. */

import { obtain } from "../../../runtime/core/index.js";
import { Cells } from "../../4-analyze/chatbot/cells.js";
import type { Read } from "../../4-analyze/chatbot/flows/graph.js";
import { graphOf, sinksOf, type ChatSink } from "../../4-analyze/chatbot/flows/index.js";
import type { CheckedChatbot } from "../../chatbots.js";
import { lineOf } from "../../1-parse/source.js";
import { showStart, UNTRUSTED_CLAIM } from "./marks.js";
import { comment, indent, list, Names } from "./text.js";

export interface LeanFlows {
  readonly definitions: string;
  readonly theorem: string;
  /** In the order of their indexes. */
  readonly sinks: readonly ChatSink[];
}

/** Nothing if the chatbot has no untrusted text, or no call that such text could decide. */
export function emitChatFlows({ chatbot, start }: CheckedChatbot): LeanFlows | undefined {
  const graph = graphOf(chatbot, new Cells(chatbot), start);
  const sinks = graph ? sinksOf(graph) : [];
  if (!graph || sinks.length === 0) return undefined;

  const [cells, names] = [new Map<string, string>(), new Names()];
  const nameOf = (cell: string): string => obtain(cells, cell, () => `c.${names.fresh(cell)}`);
  const reading = (reads: readonly Read[]): string[] => [
    ...new Set(reads.map(({ cell }) => `.cell ${nameOf(cell)}`)),
  ];
  const moves = new Map<string, Set<string>>();
  const add = (to: string, source: string): unknown => obtain(moves, to, () => new Set()).add(source);
  for (const { cell, label } of graph.sources) add(cell, `.${label}`);
  for (const [cell, edges] of graph.edges)
    for (const { to, isVerdict } of edges) add(to, `.${isVerdict ? "verdict" : "cell"} ${nameOf(cell)}`);

  const moveRows = Array.from(moves, ([cell, sources]) => `⟨${nameOf(cell)}, ${list([...sources])}⟩`);
  const sinkRows = sinks.map(({ site, flow, choice, page, data, guards }) => {
    const chosen = [...reading(choice), ...(page.length > 0 ? [".untrusted"] : [])];
    const parts = [chosen, reading(data), guards.map((guard) => list(reading(guard)))].map(list);
    return `${comment(`line ${lineOf(site.function.span)}: ${site.function.name}`)}\n⟨.${flow}, ${parts.join(", ")}⟩`;
  });
  const fields = `moves := [\n${indent(moveRows.join(",\n"))}]\nsinks := [\n${indent(sinkRows.join(",\n"))}]`;
  const numbers = Array.from(cells.values(), (name, number) => `def ${name} : Nat := ${number}`);
  return {
    definitions: `${numbers.join("\n")}\n\ndef flows : Flows where\n${indent(fields)}`,
    theorem: `${comment(`In a run ${showStart(start)}, ${UNTRUSTED_CLAIM}. The steps inside a called workflow are not covered.`)}\ntheorem guardsUntrusted : flows.GuardsUntrusted := Flows.guardsUntrusted (by check_flows)`,
    sinks,
  };
}
