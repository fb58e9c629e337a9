/** The args that a model fills in from what the user says. */

import { isMap, mapOf, type Value, type ValueMap } from "../values/value.js";
import { json, valuesFor, type Part } from "./ask.js";
import type { Agent } from "./definition.js";
import { PROMPTS } from "./prompts.js";
import { typesText } from "./slots.js";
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
  const text = `${PROMPTS.extract} ${json(values)}\n${PROMPTS.values}${typesText(turn, covered)}`;
  return [{ text, fields: { data: valuesFor(Object.keys(values)) } }];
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

/** What the user gave for an earlier request. An arg that is remembered, or shared by `ref`, stays. */
export function staleCellsOf({ memory, registry }: Turn, { name, args = [] }: Agent): string[] {
  return args
    .map((arg) => `${name}.${arg}`)
    .filter((cell) => memory.given.has(cell) && !registry.remembered.has(cell));
}

export function clearGiven(turn: Turn, agent: Agent): void {
  for (const cell of staleCellsOf(turn, agent)) turn.scope.set(cell, null);
}
