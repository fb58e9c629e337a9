/** The args that a model fills in from what the user says. */

import { isList, isMap, mapOf, type Value, type ValueMap } from "../values/value.js";
import { json, valuesFor, type Part } from "./ask.js";
import type { Agent } from "./definition.js";
import { PROMPTS } from "./prompts.js";
import { filledSlots, valueRules } from "./slots.js";
import type { Turn } from "./turn.js";

/** The flows that the agents' steps may call. Their args are asked for early, which saves a call when one starts. */
export function calledFlows({ registry }: Turn, agents: readonly Agent[]): Agent[] {
  const reached = new Set(agents);
  for (const { name } of reached)
    for (const [summary = ""] of (registry.outlineOf(name)?.steps ?? []).map((step) => [step].flat())) {
      const callee = registry.find(/^call agent (.*)/s.exec(summary)?.[1] ?? "");
      if (callee?.kind === "flow") reached.add(callee);
    }
  return [...reached].slice(agents.length);
}

/** Several agents' args as one map, with the agents that it covers. One whose names are taken is left out. */
export function argsOf(
  { scope }: Turn,
  agents: readonly Agent[],
  callees: readonly Agent[],
): { values: ValueMap; covered: Agent[] } {
  const values = new Map<string, Value>();
  const covered = [...agents, ...callees].filter((agent) => {
    if (!agent.args || agent.args.some((arg) => values.has(arg))) return false;
    const shown = agents.includes(agent) ? scope.valuesOf(agent) : {};
    for (const arg of agent.args) values.set(arg, shown[arg] ?? null);
    return true;
  });
  return { values: mapOf([...values]), covered };
}

export function dataParts(turn: Turn, agents: readonly Agent[], callees: readonly Agent[] = []): Part[] {
  const { values, covered } = argsOf(turn, agents, callees);
  if (covered.length === 0) return [];
  const text = `${PROMPTS.extract} ${json(values)}`;
  return [{ text, rules: valueRules(turn, covered), fields: { data: valuesFor(Object.keys(values)) } }];
}

/** Stores the answer to `dataParts`. A callee gets its values only if it starts. Returns what to say of invalid ones. */
export function storeData(
  turn: Turn,
  agents: readonly Agent[],
  callees: readonly Agent[],
  data: Value | undefined,
): string[] {
  const { progress, scope } = turn;
  return argsOf(turn, agents, callees).covered.flatMap((agent) => {
    const isActive = agents.includes(agent);
    progress.extracted.set(agent.name, isActive || !isMap(data) ? {} : data);
    return isActive ? scope.storeExtracted(agent, data) : [];
  });
}

/** Unsets the args that the user tried to give an invalid value, since they no longer want the old one. A list or a record keeps its other parts. */
export function clearReplaced(turn: Turn, agents: readonly Agent[], data: Value | undefined): void {
  const { registry, scope } = turn;
  for (const agent of argsOf(turn, agents, []).covered)
    for (const [arg, value] of filledSlots(turn, agent, data)) {
      const reference = `${agent.name}.${arg}`;
      const old = scope.get(reference);
      const reading = registry.typeOf(reference)?.read(value, old, arg);
      if (reading && "reason" in reading && !isList(old) && !isMap(old)) scope.set(reference, null);
    }
}

/** What the user gave for an earlier request. An arg that is remembered, or shared by `ref`, stays. */
export function staleCellsOf({ memory, registry }: Turn, { name, args = [] }: Agent): string[] {
  return args
    .map((arg) => `${name}.${arg}`)
    .filter((cell) => memory.given.has(cell) && !registry.remembered.has(cell));
}

/** For an agent that has left the stack unfinished. What it shares by `ref` goes too, unless another task has it. */
export function clearAbandoned(turn: Turn, agent: Agent): void {
  const { memory, progress, registry, scope } = turn;
  const cellsOf = ({ name, args = [] }: Agent): string[] =>
    args.map((arg) => registry.cellOf(`${name}.${arg}`));
  const others = [memory, ...memory.paused, ...memory.background]
    .flatMap(({ stack }) => stack.flatMap((each) => registry.find(each.agent) ?? []))
    .concat(progress.requests.map(({ member }) => member))
    .filter((other) => other !== agent && other.kind !== "ensemble")
    .flatMap(cellsOf);
  for (const cell of cellsOf(agent))
    if (memory.given.has(cell) && !registry.remembered.has(cell) && !others.includes(cell))
      scope.set(cell, null);
}
