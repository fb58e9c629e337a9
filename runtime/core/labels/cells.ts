import { asVerdict, joinLabels, NO_LABEL, type Label } from "./label.js";
import type { PlannedEquation, PlannedTerm } from "./plan.js";

/** The labels of one call of a workflow, or of a part of it that keeps some cells to itself. */
export class Cells {
  private readonly labels = new Map<string, Label>();

  constructor(private readonly outer?: { readonly cells: Cells; isOwn(cell: string): boolean }) {}

  withOwn(isOwn: (cell: string) => boolean): Cells {
    return new Cells({ cells: this, isOwn });
  }

  get(cell: string): Label {
    return this.labels.get(cell) ?? this.outer?.cells.get(cell) ?? NO_LABEL;
  }

  set(cell: string, label: Label): void {
    if (this.outer && !this.outer.isOwn(cell)) this.outer.cells.set(cell, label);
    else this.labels.set(cell, label);
  }

  /** Gives the outer cells the labels that were kept here. */
  commit(): void {
    for (const [cell, label] of this.labels) this.outer?.cells.set(cell, label);
  }

  labelOf(terms: readonly PlannedTerm[]): Label {
    const labelOf = (term: PlannedTerm): Label =>
      typeof term === "string"
        ? this.get(term)
        : "verdict" in term
          ? asVerdict(this.get(term.verdict))
          : term;
    return joinLabels(...terms.map(labelOf));
  }

  /** The terms are those of `from`. */
  apply(equations: readonly PlannedEquation[] = [], from: Cells = this): void {
    for (const [cell, ...terms] of equations) this.set(cell, from.labelOf(terms));
  }
}
