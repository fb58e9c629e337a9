import { obtain, type Value } from "../../../runtime/core/index.js";
import type { Agent, Chatbot } from "../../3-ir/chatbot/index.js";
import { referenceOf, type Reference } from "../../3-ir/chatbot/references.js";
import { constantOf } from "../../3-ir/constant.js";
import type { Expression } from "../../3-ir/expression.js";
import { stepsOf } from "../../3-ir/chatbot/walk.js";

/** What is known to be in some cells. */
export type Facts = ReadonlyMap<string, Value>;

const COMPUTED_ARG_NAME = /\b(?:arg|slot_name)["']?\s*:\s*(?:(?![\s"']|string\b)|["'][^"'\n]*["']\s*[+%.])/;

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
      obtain(table, cell, () => new Set()).add(agent);
    for (const agent of agents.values()) {
      for (const { name } of agent.kind === "ensemble" ? [] : agent.args)
        note(this.extractors, this.of(agent.name, name), agent);
      for (const step of stepsOf(agent)) {
        for (const { target } of step.kind === "set" ? step.assignments : [])
          note(this.setters, this.of(target.owner, target.name), agent);
        if (step.kind === "call")
          for (const { name } of step.args) note(this.setters, this.of(step.target.name, name), agent);
      }
    }
    this.code = files.flatMap(({ path, text }) => (/\.(py|m?[jt]s)$/.test(path) ? [text] : [])).join("\n");
  }

  of(owner: string, name: string): string {
    let cell = `${owner}.${name}`;
    // The count stops a cycle of bindings, which is an error of its own.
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
    return isQuoted || COMPUTED_ARG_NAME.test(this.code);
  }

  /** The key of what is known about a reference. That of an outcome is its callee's name and `!`. */
  factOf(reference: Reference): string | undefined {
    if (reference.kind === "outcome") return `${reference.callee.name}!`;
    return reference.kind === "arg" && !reference.path ? this.of(reference.owner, reference.name) : undefined;
  }

  /** The value of an expression, if the facts decide it. */
  valueOf(expression: Expression, facts: Facts): Value | undefined {
    return constantOf(expression, (variable) => {
      const reference = referenceOf(variable);
      const key = this.factOf(reference) ?? "";
      const value = facts.get(key);
      if (value === undefined || (value === null && this.defaults.has(key))) return undefined;
      return reference.kind === "outcome" ? value === reference.outcome : value;
    });
  }
}
