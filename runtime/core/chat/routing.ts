import { promptText } from "../prompt.js";
import { isMap, lookUp, type ValueMap } from "../values/value.js";
import { withSources, numbered, retrieve } from "./agents/kb.js";
import {
  ask,
  FIELD,
  formatOf,
  json,
  oneOf,
  orNull,
  sharedArgs,
  someOf,
  textIn,
  valuesFor,
  type Part,
} from "./ask.js";
import type { Agent, EnsembleAgent, Passage } from "./definition.js";
import { mergeGuardrails } from "./guardrails.js";
import { PROMPTS } from "./prompts.js";
import type { Turn } from "./turn.js";

/** Who gets the message. */
export type Choice =
  | {
      kind: "member";
      member: Agent;
      /** The member's own answer, or its args, if the routing call returned them. */
      answer?: ValueMap;
      /** Whether the message holds another request too. */
      hasMore: boolean;
    }
  | { kind: "clarify" | "fallback" | "exit" | "none"; text?: string };

/** The members that a model may choose from, and the prompt that describes them. */
interface RoutingQuestion {
  readonly ensemble: EnsembleAgent;
  readonly candidates: readonly Agent[];
  readonly passages: ReadonlyMap<Agent, readonly Passage[]>;
  /** The LLM agents whose reply the routing call writes too. */
  readonly merged: readonly Agent[];
  readonly parts: readonly Part[];
}

/** A member that has finished since the message came does not get it again. */
export function candidatesIn(turn: Turn, { members }: EnsembleAgent): Agent[] {
  const { active } = turn;
  return members
    .filter((name) => !turn.progress.finished.has(name))
    .map((name) => turn.registry.agent(name))
    .filter((member) => !active.includes(member));
}

/** The ensemble's routing call. */
export async function route(turn: Turn, ensemble: EnsembleAgent): Promise<Choice> {
  const candidates = candidatesIn(turn, ensemble);
  const merged = candidates.filter(
    (each) => turn.shared.method === "merging" && each.kind === "llm" && !each.script,
  );
  const question = await routingQuestion(turn, ensemble, candidates, merged);
  const finished = [...turn.progress.finished].filter(([name]) => ensemble.members.includes(name));
  const intro = [
    PROMPTS.router,
    ensemble.description && `The chatbot: ${ensemble.description}`,
    finished.length > 0 && `These have already dealt with the message: ${json(Object.fromEntries(finished))}`,
  ];
  const guardrails = await mergeGuardrails(turn);
  const parts = [...guardrails.parts, { text: intro.filter(Boolean).join("\n") }, ...question.parts];
  const answer = await ask(turn, ensemble.name, parts);
  await guardrails.applyVerdict(answer);
  return readChoice(question, answer) ?? { kind: "none" };
}

/** Under merging and autonomous, the active agent's call also names its successor, which saves a routing call. */
export async function handOverParts(turn: Turn): Promise<RoutingQuestion | undefined> {
  const { method } = turn.shared;
  const ensemble = turn.active.findLast((agent) => agent.kind === "ensemble");
  if (!ensemble || turn.nestedBase !== undefined || (method !== "merging" && method !== "autonomous"))
    return undefined;
  const question = await routingQuestion(turn, ensemble, candidatesIn(turn, ensemble), []);
  const text = [PROMPTS.handOver, ...question.parts.map((part) => promptText(part.text))].join("\n");
  return { ...question, parts: [{ text, fields: { next: formatOf(question.parts) } }] };
}

/** An agent that quits cannot say that the message needs no answer. */
export function recordHandOver(
  turn: Turn,
  question: RoutingQuestion,
  { next }: ValueMap,
  isQuitting: boolean,
): void {
  const choice = isMap(next) ? readChoice(question, next) : undefined;
  const effective = isQuitting && choice?.kind === "none" ? { kind: "fallback" as const } : choice;
  turn.progress.choice = effective && { ...effective, ensemble: question.ensemble };
}

async function routingQuestion(
  turn: Turn,
  ensemble: EnsembleAgent,
  candidates: readonly Agent[],
  merged: readonly Agent[],
): Promise<RoutingQuestion> {
  const passages = new Map<Agent, readonly Passage[]>();
  for (const candidate of turn.shared.method === "merging" ? candidates : []) {
    const found = candidate.kind === "kb" ? await retrieve(turn, candidate, "glance") : [];
    if (found.length > 0) passages.set(candidate, found);
  }
  const takesData = (agent: Agent): boolean => agent.kind === "flow" || merged.includes(agent);
  const describe = (agent: Agent): string => {
    const isMerged = agent.kind === "llm" && merged.includes(agent);
    const found = passages.get(agent);
    return json({
      name: agent.name,
      ...(agent.description && { description: agent.description }),
      ...(isMerged && { instructions: promptText(turn.scope.fill(agent.prompt)) }),
      ...(isMerged && agent.uses && { functions: agent.uses }),
      ...(takesData(agent) && agent.args && { args: turn.scope.valuesOf(agent) }),
      ...(found && { passages: numbered(found) }),
    });
  };
  const actions = {
    agent: 'hand the message to the agent named in "agent"',
    clarify: 'it could be for several agents, and "bot" asks the user which',
    fallback: `no agent fits, and "bot" ${fallbackInstruction(turn, ensemble)}`,
    ...(ensemble.exit && { exit: ensemble.exit.when ?? PROMPTS.goodbye }),
    none: "it has been dealt with, and needs no other agent",
  };
  const parts: Part[] = [
    {
      text: [
        "The agents:",
        ...candidates.map(describe),
        ...(ensemble.strategy ? [`Choose by this strategy: ${ensemble.strategy}`] : []),
        `"action": ${Object.entries(actions)
          .map(([action, when]) => `"${action}" (${when})`)
          .join(", ")}.`,
        PROMPTS.more,
      ].join("\n"),
      fields: {
        action: oneOf(Object.keys(actions)),
        agent: candidates.length > 0 ? orNull(oneOf(candidates.map(({ name }) => name))) : FIELD.text,
        bot: FIELD.text,
        more: FIELD.flag,
      },
    },
  ];
  const args = candidates.flatMap((agent) => (takesData(agent) ? (agent.args ?? []) : []));
  if (args.length > 0) parts.push({ text: PROMPTS.chosenArgs, fields: { data: valuesFor(args) } });
  if (merged.length > 0)
    parts.push(
      { text: PROMPTS.merged, fields: { status: oneOf(["running", "complete"]) } },
      ...sharedArgs(turn),
    );
  if (passages.size > 0)
    parts.push({
      text: PROMPTS.passages,
      fields: { sources: someOf(Math.max(...Array.from(passages.values(), ({ length }) => length))) },
    });
  return { ensemble, candidates, passages, merged, parts };
}

function fallbackInstruction({ scope }: Turn, { fallback }: EnsembleAgent): string {
  const response = fallback?.response;
  return response && "write" in response
    ? `follows this policy: ${json(scope.fill(response.write))}`
    : "is empty";
}

/** The choices are a closed set: a name that is not exactly a candidate's chooses nobody. */
function readChoice(
  { ensemble, candidates, passages, merged }: RoutingQuestion,
  answer: ValueMap,
): Choice | undefined {
  const [action, bot] = [textIn(answer, "action") || "agent", textIn(answer, "bot")];
  if (action === "fallback" || action === "none" || (action === "clarify" && bot))
    return { kind: action, text: bot };
  if (action === "exit" && ensemble.exit) return { kind: action };
  const member = candidates.find(({ name }) => name === textIn(answer, "agent"));
  if (!member) return undefined;
  const chosen = { kind: "member", member, hasMore: answer["more"] === true } as const;
  const data = lookUp(answer, "data");
  const cited = withSources(answer, passages.get(member) ?? []);
  if (cited) return { ...chosen, answer: { bot: cited } };
  if (merged.includes(member) && bot) return { ...chosen, answer };
  return member.kind === "flow" && isMap(data) ? { ...chosen, answer: { data } } : chosen;
}
