/** Carries a stored conversation over to a program that has changed since. */

import { lookUp } from "../values/value.js";
import { align } from "./alignment.js";
import type { Layout, Script } from "./definition.js";
import type { Activation, MadeCall, Memory } from "./memory.js";
import { abandonFlows, freshActivation, scriptOf } from "./stack.js";
import type { Turn } from "./turn.js";

type Conversation = Pick<Turn, "memory" | "cast">;

/** Each agent goes on from the step where it stood. If that step is gone, it starts again and skips the calls that it made. */
export function fitToProgram(turn: Conversation): void {
  const { memory, cast } = turn;
  for (const activation of [...memory.stack, ...memory.parked])
    activation.calls ??= callsOfFormerVersion(turn);
  memory.parked = memory.parked.flatMap((each) => carriedOver(turn, each) ?? restarted(turn, each) ?? []);
  for (const [index, activation] of memory.stack.entries()) {
    const callee = memory.stack[index + 1]?.agent;
    const hasLostCallee = callee !== undefined && !cast.find(callee) && activation.state !== null;
    const carried = hasLostCallee ? undefined : carriedOver(turn, activation, callee);
    if (carried) memory.stack[index] = carried;
    else {
      const again = restarted(turn, activation);
      memory.stack.length = index;
      if (again) memory.stack.push(again);
      else abandonFlows(turn);
    }
  }
}

/** For when a turn that has acted cannot be finished. The steps under way must not run again, whatever it called. */
export function leaveUnfinished(turn: Conversation): void {
  abandonFlows(turn);
  const main = turn.cast.agent("main");
  if (turn.memory.stack.length > 0 || main.kind !== "flow") return;
  const skips = turn.cast.functionNames.map((name) => ({ name }));
  turn.memory.stack.push({ ...freshActivation(main, main.script), skips });
}

function restarted(
  { cast }: Conversation,
  { agent: name, calls = [], skips = [] }: Activation,
): Activation | undefined {
  const agent = cast.find(name);
  return agent && { ...freshActivation(agent, scriptOf(agent)), skips: [...skips, ...calls] };
}

function carriedOver(
  { memory, cast }: Conversation,
  activation: Activation,
  callee?: string,
): Activation | undefined {
  const agent = cast.find(activation.agent);
  if (!agent) return undefined;
  if (activation.state === null) return agent.kind === "flow" ? undefined : activation;
  const script = scriptOf(agent);
  if (script?.shape === activation.shape) return { ...activation, layout: script.layout };
  if (!script?.layout) return undefined;
  return activation.layout
    ? aligned(activation, activation.layout, script, script.layout)
    : recognised(activation, memory, callee, script, script.layout);
}

function aligned(
  activation: Activation,
  before: Layout,
  script: Script,
  after: Layout,
): Activation | undefined {
  const pairs = align(before.steps, after.steps);
  const moved = (part: "stops" | "counters", name: string): string | undefined => {
    const index = pairs.get(lookUp(before[part] ?? {}, name) ?? -1);
    return Object.entries(after[part] ?? {}).find(([, at]) => at === index)?.[0];
  };
  const tries = activation.tries.flatMap(([counter, count]) => {
    const name = moved("counters", counter);
    return name === undefined ? [] : [[name, count] as const];
  });

  // A call that has changed places with other steps may now lie ahead of the conversation again.
  const kept = new Set(pairs.values());
  const added = after.steps.filter((_, index) => !kept.has(index));
  const reordered = before.steps.filter(
    (step, index) => step.startsWith("call ") && !pairs.has(index) && added.includes(step),
  );
  const repeatable = (activation.calls ?? []).filter(({ name }) =>
    reordered.some((step) => step === `call function ${name}` || !step.startsWith("call function ")),
  );
  const skips = [...(activation.skips ?? []), ...repeatable];
  return placed({ ...activation, tries, skips }, script, (state) => moved("stops", state));
}

/** spexc 0.1.0 stored no layout, so a step is known by the question before it, or by what it calls. */
function recognised(
  activation: Activation,
  { transcript }: Memory,
  callee: string | undefined,
  script: Script,
  { steps, stops }: Layout,
): Activation | undefined {
  const last = transcript.findLast(({ role }) => role === "bot");
  const follows = (index: number): boolean => {
    const [, question] = /^bot (.+)/s.exec(steps[index - 1] ?? "") ?? [];
    return (
      steps[index] === "user" &&
      question !== undefined &&
      last?.role === "bot" &&
      last.text.startsWith(question)
    );
  };
  return placed({ ...activation, tries: [] }, script, (_, subflow) => {
    const call = subflow === undefined ? callee && `call agent ${callee}` : `call subflow ${subflow}`;
    const found = Object.entries(stops).filter(([, index]) =>
      call ? steps[index] === call : follows(index),
    );
    return found.length === 1 ? found[0]?.[0] : undefined;
  });
}

/** The activation in the new script, if `find` gives a state for its own and for each that a subflow returns to. */
function placed(
  activation: Activation,
  { shape, layout }: Script,
  find: (state: string, subflow?: string) => string | undefined,
): Activation | undefined {
  const state = find(activation.state ?? "");
  const subflows = activation.subflows.flatMap(({ name, returnTo: old }) => {
    const returnTo = find(old, name);
    return returnTo === undefined ? [] : [{ name, returnTo }];
  });
  if (state === undefined || subflows.length < activation.subflows.length) return undefined;
  return { ...activation, state, subflows, shape, layout };
}

/** spexc 0.1.0 stored only which functions the whole conversation had called. */
function callsOfFormerVersion({ memory, cast }: Conversation): MadeCall[] {
  return [...memory.outcomes.keys()].filter((name) => !cast.find(name)).map((name) => ({ name }));
}
