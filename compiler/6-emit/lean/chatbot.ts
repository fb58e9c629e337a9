import { lineOf, type Span } from "../../1-parse/source.js";
import { Cells } from "../../4-analyze/chatbot/cells.js";
import { startOf, type Node } from "../../4-analyze/chatbot/graph.js";
import { closingJump, Turns } from "../../4-analyze/chatbot/turns.js";
import type { CheckedChatbot } from "../../chatbots.js";
import { componentsOf } from "../../support/components.js";
import { Layout } from "../layout.js";
import { generatedNotice } from "../notice.js";
import { emitChatFlows, type LeanFlows } from "./chat-flows.js";
import { comment, indent, list, Names } from "./text.js";

interface LeanChatbot {
  /** The whole file. */
  readonly text: string;
  /** Its path in the out folder, with no extension. */
  readonly module: string;
  /** Its namespace alone, which may stand beside others after one `CHAT_PRELUDE`. */
  readonly body: string;
  readonly namespace: string;
  /** The jumps for which no hints exist. If there is one, Lean will refuse the theorem. */
  readonly busyLoops: readonly Span[];
  readonly flows: LeanFlows | undefined;
}

export const CHAT_PRELUDE =
  "import Spexc.Chat.Turns\nimport Spexc.Chat.Untrusted\nopen Spexc.Chat\nset_option maxRecDepth 100000";

const LEGEND =
  "A node reads `⟨action, ⟨level, rank, outcomes⟩⟩`, and is known by its place in its agent's list. The package's docs/adl.md explains the rest.";

/** It also takes a chatbot that may loop without waiting, so that the verdict is Lean's. */
export function emitChatbotLean(checked: CheckedChatbot, namespaces: Names = new Names()): LeanChatbot {
  const { chatbot, root } = checked;
  const flows = emitChatFlows(checked);
  // A proof cannot rest on a guess about what a call leaves alone.
  const turns = Turns.of(chatbot, new Cells(chatbot), () => false);
  const hints = hintsFor(turns);
  const agents = [...turns.control.keys()];
  const agentNames = new Names();
  const sections = [...turns.control].map(([name, entry], index) => ({
    name: `Agents.${agentNames.fresh(name)}`,
    title: comment(`Agent ${index}: ${name}`),
    value: emitAgent(entry, agents, hints),
  }));

  const [layout, source] = [new Layout(root), { file: chatbot.file, span: chatbot.file.span(0, 0) }];
  const namespace = `Bot.${namespaces.fresh(layout.stemOf(source))}`;
  const body = [
    `namespace ${namespace}`,
    ...sections.map(
      ({ name, title, value }) => `${title}\nnoncomputable def ${name} : Agent where\n${indent(value)}`,
    ),
    `noncomputable def chatbot : Chatbot := ⟨${list(sections.map(({ name }) => name))}⟩`,
    `${comment("Wherever a conversation stands when a message comes, its flows end or wait.")}\n` +
      "theorem endsOrWaits : chatbot.EndsOrWaits := Chatbot.endsOrWaits (by check_turns)",
    ...(flows ? [flows.definitions, flows.theorem] : []),
    `end ${namespace}`,
  ].join("\n\n");
  const notes = [generatedNotice(layout.sourceOf(source)), LEGEND].map(comment).join("\n");
  const busyLoops = turns.busyLoops().flatMap((cycle) => closingJump(cycle)?.span ?? []);
  return {
    text: `${notes}\n${CHAT_PRELUDE}\n\n${body}\n`,
    module: layout.outputOf(source),
    body,
    namespace,
    busyLoops,
    flows,
  };
}

function emitAgent(entry: Node, agents: readonly string[], hints: (node: Node) => string): string {
  const numbers = new Map([[entry, 0]]);
  for (const node of numbers.keys())
    for (const next of node.next) if (!numbers.has(next)) numbers.set(next, numbers.size);
  const limits = new Map(
    [...numbers.keys()].flatMap((node) =>
      node.kind === "tries" ? [[node.counter, node.limit] as const] : [],
    ),
  );
  const counters = [...limits.keys()];

  const actionOf = (node: Node): (string | number | boolean | undefined)[] => {
    const [first, second, start] = node.next.map((next) => numbers.get(next));
    switch (node.kind) {
      case "test":
        return [".choice", first, second];
      case "tries":
        return [".tries", counters.indexOf(node.counter), first, second];
      case "finish":
        return [".finish", node.outcome === "success"];
      case "call": {
        const { kind, name } = node.callee;
        const head = {
          function: [".choice"],
          subflow: [".subflow", start],
          agent: [".call", agents.indexOf(name)],
        };
        return [...head[kind], first, second];
      }
      case "step":
      case "take":
      case "talk":
      case "user":
        return [`.${node.kind}`, first, second];
    }
  };
  const rows = [...numbers].map(([node, number]) => {
    const place = node.step ? `: line ${lineOf(node.span)}` : "";
    return `⟨${actionOf(node).join(" ").trim()}, ${hints(node)}⟩, ${comment(number + place)}`;
  });
  return `limits := ${list([...limits.values()])}\nnodes := [\n${indent(rows.join("\n"))}\n]`;
}

/** The height of a node is the length of the longest way down from it. Nodes on one cycle have the same height. */
function hintsFor(turns: Turns): (node: Node) => string {
  const heights = (edges: (node: Node) => (readonly [Node, drop: number])[]): Map<Node, number> => {
    const found = new Map<Node, number>();
    for (const component of componentsOf(turns.nodes, (node) => edges(node).map(([next]) => next))) {
      const height = component
        .flatMap(edges)
        .reduce((max, [next, drop]) => Math.max(max, (found.get(next) ?? -Infinity) + drop), 0);
      for (const node of component) found.set(node, height);
    }
    return found;
  };
  const ranks = heights((node) => turns.freeMovesOf(node).map((next) => [next, 1]));
  const levels = heights((node) => {
    const start = startOf(node, turns.control);
    return [
      ...turns.movesOf(node).map((next) => [next, 0] as const),
      ...(start ? [[start, 1] as const] : []),
    ];
  });
  return (node) => {
    const outcomes = turns.outcomesOf(node).map((outcome) => String(outcome === "success"));
    return `⟨${levels.get(node)}, ${ranks.get(node)}, ${list(outcomes.toSorted().toReversed())}⟩`;
  };
}
