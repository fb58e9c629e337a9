/** Writes cells, terms and equations as a run reads them. */

import {
  CONTEXT_CELL,
  FILES_CELL,
  TOOL_CELL,
  obtain,
  type PlannedEquation,
  type PlannedTerm,
} from "../../../runtime/core/index.js";
import type { Step } from "../../3-ir/step.js";
import type { Workflow } from "../../3-ir/workflow.js";
import type { Cell, Equations, Term } from "../../4-analyze/flows/index.js";
import type { Slice } from "./slice.js";

/** Gives each thing a name of its own. */
export class Names<Thing> {
  private readonly given = new Map<Thing, string>();
  private readonly counts = new Map<string, number>();

  of(thing: Thing, wanted: string): string {
    return obtain(this.given, thing, () => {
      const count = (this.counts.get(wanted) ?? 0) + 1;
      this.counts.set(wanted, count);
      return count === 1 ? wanted : `${wanted} ${count}`;
    });
  }
}

/** For the cells of one workflow. */
export class Notation {
  private readonly names = new Names<object>();

  constructor(
    private readonly workflow: Workflow,
    private readonly slice: Slice,
  ) {
    // A run finds an input's label by the input's name.
    for (const { variable } of workflow.parameters) this.names.of(variable, variable.name);
  }

  cell(cell: Cell): string {
    const { kind, variable, field } = cell;
    if (kind === "context") return CONTEXT_CELL;
    if (kind === "file") return FILES_CELL;
    const owner = variable ? this.names.of(variable, variable.name) : `$${kind}`;
    if (field === undefined && variable) return owner;
    return this.names.of(cell, field === undefined ? owner : `${owner}.${field}`);
  }

  terms(terms: readonly Term[]): PlannedTerm[] {
    const planned = terms.map((term) => this.term(term));
    return [...new Map(planned.map((term) => [JSON.stringify(term), term])).values()];
  }

  /** Those that a run needs. The terms are those of `from`. A call's files get their labels from its context. */
  equations(equations: Equations, step?: Step, from: Notation = this): PlannedEquation[] {
    return equations
      .filter(({ cell }) => cell.kind !== "file" && this.slice.needs(cell, step))
      .map(({ cell, terms }): PlannedEquation => [this.cell(cell), ...from.terms(terms)]);
  }

  private term(term: Term): PlannedTerm {
    if (term.kind === "cell")
      return term.isVerdict ? { verdict: this.cell(term.cell) } : this.cell(term.cell);
    if (term.kind === "tool") return term.isOfFile ? FILES_CELL : TOOL_CELL;
    const { isEntry, name } = this.workflow;
    return { [term.label]: `the ${term.kind} \`${term.name}\`${isEntry ? "" : ` of ${name}`}` };
  }
}
