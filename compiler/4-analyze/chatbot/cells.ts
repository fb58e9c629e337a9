import { isList, isMap, type Value } from "../../../runtime/core/index.js";
import type { Agent, Chatbot, Condition, Operand } from "../../3-ir/chatbot/index.js";
import { stepsOf } from "../../3-ir/chatbot/walk.js";

/** What is known to be in some cells. */
export type Facts = ReadonlyMap<string, Value>;

/** The cells that hold the args. Args that `ref` binds have one cell, which is named like a reference. */
export class Cells {
  private readonly aliases = new Map<string, string>();
  private readonly defaults = new Map<string, string>();
  private readonly setters = new Map<string, Set<Agent>>();
  private readonly extractors = new Map<string, Set<Agent>>();
  private readonly code: string;

  constructor({ agents, files }: Chatbot) {
    for (const ensemble of agents.values()) {
      for (const { name, bindings } of ensemble.kind === "ensemble" ? ensemble.members : [])
        for (const { arg, source, isAlias } of bindings)
          (isAlias ? this.aliases : this.defaults).set(
            `${name}.${arg.name}`,
            `${ensemble.name}.${source.name}`,
          );
    }
    const note = (table: Map<string, Set<Agent>>, cell: string, agent: Agent): unknown =>
      table.set(cell, (table.get(cell) ?? new Set()).add(agent));
    for (const agent of agents.values()) {
      for (const { name } of agent.kind === "ensemble" ? [] : agent.args)
        note(this.extractors, this.of(agent.name, name), agent);
      for (const step of stepsOf(agent)) {
        for (const { target } of step.kind === "set" ? step.assignments : [])
          if (target.kind === "arg") note(this.setters, this.of(target.owner, target.name), agent);
        if (step.kind === "call")
          for (const { name } of step.args) note(this.setters, this.of(step.target.name, name), agent);
      }
    }
    this.code = files.flatMap(({ path, text }) => (/\.(py|m?[jt]s)$/.test(path) ? [text] : [])).join("\n");
  }

  of(owner: string, name: string): string {
    let cell = `${owner}.${name}`;
    // The count stops a ring of bindings, which is an error of its own.
    for (let hops = this.aliases.size; hops > 0 && this.aliases.has(cell); hops -= 1)
      cell = this.aliases.get(cell) ?? cell;
    return cell;
  }

  /** The cell that is read while this one is unset. */
  defaultOf(cell: string): string | undefined {
    const source = this.defaults.get(cell);
    const dot = source?.lastIndexOf(".") ?? 0;
    return source && this.of(source.slice(0, dot), source.slice(dot + 1));
  }

  /** The agents with a `set` or a `call` that writes it. */
  settersOf(cell: string): Agent[] {
    return [...(this.setters.get(cell) ?? [])];
  }

  /** The agents for which a model, or an outside agent, fills it in. */
  extractorsOf(cell: string): Agent[] {
    return [...(this.extractors.get(cell) ?? [])];
  }

  /** A guess from the functions' text: it quotes the name, or has an `arg` item whose name is computed. */
  functionsMaySet(cell: string): boolean {
    const name = cell.slice(cell.lastIndexOf(".") + 1);
    const isQuoted = ['"', "'", "`"].some((quote) =>
      [".", quote].some((lead) => this.code.includes(lead + name + quote)),
    );
    return (
      isQuoted ||
      /\b(?:arg|slot_name)["']?\s*:\s*(?![\s"']|string\b)|\b(?:arg|slot_name)["']?\s*:\s*["'][^"'\n]*["']\s*[+%.]/.test(
        this.code,
      )
    );
  }

  valueOf(operand: Operand, facts: Facts): Value | undefined {
    if (operand.kind === "literal") return operand.value;
    if (operand.kind !== "arg") return undefined;
    const cell = this.of(operand.owner, operand.name);
    const value = facts.get(cell);
    return value === null && this.defaults.has(cell) ? undefined : value;
  }

  /** The answer, if the facts settle it. An outcome is a fact under its callee's name and `!`. */
  decide(condition: Condition, facts: Facts): boolean | undefined {
    switch (condition.kind) {
      case "not": {
        const inner = this.decide(condition.operand, facts);
        return inner === undefined ? undefined : !inner;
      }
      case "and":
      case "or": {
        const decisive = condition.kind === "or";
        const sides = [condition.left, condition.right].map((side) => this.decide(side, facts));
        return sides.includes(decisive) ? decisive : sides.includes(undefined) ? undefined : !decisive;
      }
      case "outcome": {
        const outcome = facts.get(`${condition.callee.name}!`);
        return outcome === undefined ? undefined : outcome === condition.outcome;
      }
      case "compare":
        return compared(
          this.valueOf(condition.left, facts),
          condition.operator,
          this.valueOf(condition.right, facts),
        );
      default:
        return undefined;
    }
  }
}

/** Only where the answer does not hang on how text and numbers are converted. */
function compared(left: Value | undefined, operator: string, right: Value | undefined): boolean | undefined {
  if (left === undefined || right === undefined || [left, right].some((side) => isList(side) || isMap(side)))
    return undefined;
  if (operator === "==" || operator === "!=")
    return typeof left === typeof right || left === null || right === null
      ? (left === right) === (operator === "==")
      : undefined;
  if (typeof left !== "number" || typeof right !== "number") return undefined;
  return left === right ? operator.endsWith("=") : left < right === operator.startsWith("<");
}
