import type { Agent, Chatbot } from "../../../compiler/3-ir/chatbot/index.js";
import { VERIFIED_USER } from "../../../compiler/3-ir/chatbot/references.js";
import { stepsOf } from "../../../compiler/3-ir/chatbot/walk.js";
import { typeOfTool } from "../../../compiler/3-ir/schema-type.js";
import { HAND_OVER_SPEC } from "../../../runtime/core/index.js";
import { words, type Completion } from "./item.js";

/** The names that may follow the start of a line of ADL. `typed` is the name so far. */
export function chatbotNames(
  { agents, functions, functionNames }: Chatbot,
  offset: number,
  lead: string,
  typed: string,
): Completion[] {
  if (/\btool: +["']?$/.test(lead)) return words([...functions.keys(), ...functionNames], "tool");
  const [, guarded] = /\btool: +["']?([\w-]+).*\bwhen: /.exec(lead) ?? [];
  if (guarded !== undefined) {
    const called = functions.get(guarded);
    const owner = typed.slice(0, Math.max(0, typed.lastIndexOf(".")));
    return owner
      ? words(argsOf(agents.get(owner)), "field")
      : words([...(called ? typeOfTool(called).parameters.keys() : []), ...agents.keys()], "variable");
  }
  const agent = [...agents.values()].findLast(({ span }) => span.start < offset);
  if (!agent) return [];
  const subflows = agent.kind === "flow" ? agent.subflows.map(({ name }) => name) : [];
  const others = [...agents.values()]
    .filter((each) => each !== agent)
    .map(({ name, kind, description }): Completion => ({
      label: name,
      kind: "tool",
      detail: `${kind} agent`,
      description,
    }));
  if (/\bnext: +["']?$/.test(lead))
    return words([
      ...stepsOf(agent).flatMap((step) => (step.kind === "label" ? [step.name] : [])),
      ...subflows,
    ]);
  if (/\bcall: +["']?$/.test(lead))
    return [
      ...others,
      ...words([...subflows, ...new Set([...functions.keys(), HAND_OVER_SPEC.name])], "tool"),
    ];
  const isCondition = /(^|[\s{])if: /.test(lead) && !lead.includes("claims");
  if (!isCondition && !/(?<!\$)\$\{ *$/.test(lead)) return [];
  const dot = typed.lastIndexOf(".");
  return dot < 0
    ? [...words([...argsOf(agent), "_user_input", VERIFIED_USER], "variable"), ...others]
    : words(argsOf(agents.get(typed.slice(0, dot))), "field");
}

function argsOf(agent: Agent | undefined): string[] {
  return agent?.args.map(({ name }) => name) ?? [];
}
