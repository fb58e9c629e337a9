/** The labels that the solver computes, each with one path from its source. */

import type { Step } from "../../3-ir/step.js";
import type { TextLabel } from "../../3-ir/trust.js";
import type { Cell, Term } from "./cells.js";

/** One step of a path: the term's label goes to the cell, or with no cell to the call at the path's end. */
export interface Link {
  readonly term: Term;
  readonly cell?: Cell;
  /** Absent at the start of a workflow. */
  readonly step?: Step;
  /** The cell is that of a module that the step calls. */
  readonly isPassed?: boolean;
}

/**
 * A path, from its end. A module is solved once for all callers that pass the same labels, so a path out of it says
 * what its caller gave, and goes on there from the module's entry.
 */
export type Trace =
  | { readonly kind: "link"; readonly link: Link; readonly from?: Trace }
  | { readonly kind: "exit"; readonly given: Labels; readonly from: Trace }
  | { readonly kind: "entry"; readonly cell: Cell; readonly label: TextLabel; readonly from: Trace };

export type Label = { readonly [Name in TextLabel]?: Trace };
export type Labels = Map<Cell, Label>;

const NONE: Label = {};

/** The first, unless the second adds to it. */
export function joinLabels(a: Label | undefined, b: Label = NONE): Label {
  if (!a) return b;
  const adds = (b.untrusted && !a.untrusted) || (b.private && !a.private);
  return adds ? { untrusted: a.untrusted ?? b.untrusted, private: a.private ?? b.private } : a;
}

export function joinInto(labels: Labels, others: Iterable<readonly [Cell, Label]>): Labels {
  for (const [cell, label] of others)
    if (label.untrusted ?? label.private) labels.set(cell, joinLabels(labels.get(cell), label));
  return labels;
}

/** Labels that only grow are equal if their sizes are. */
export function sizeOf(labels: Labels): number {
  let size = 0;
  for (const label of labels.values()) size += (label.untrusted ? 1 : 0) + (label.private ? 1 : 0);
  return size;
}

/** The join of the terms, as it goes to a cell. */
export function labelOf(terms: readonly Term[], labels: Labels, to: Omit<Link, "term">): Label {
  let untrusted: Trace | undefined;
  let secret: Trace | undefined;
  for (const term of terms) {
    if (term.kind !== "cell") {
      if (term.label === "untrusted") untrusted ??= extended(undefined, term, to);
      else secret ??= extended(undefined, term, to);
      continue;
    }
    const label = labels.get(term.cell);
    if (label?.untrusted && !term.isVerdict) untrusted ??= extended(label.untrusted, term, to);
    if (label?.private) secret ??= extended(label.private, term, to);
  }
  return untrusted || secret ? { untrusted, private: secret } : NONE;
}

/** What a cell keeps of its own is no step of a path. */
function extended(from: Trace | undefined, term: Term, { cell, step, isPassed }: Omit<Link, "term">): Trace {
  const isKept = term.kind === "cell" && term.cell === cell && !term.read && !isPassed;
  return from && isKept ? from : { kind: "link", link: { term, cell, step, isPassed }, from };
}

export function atEntry(given: Labels): Labels {
  return wrapped(given, (from, cell, label) => ({ kind: "entry", cell, label, from }));
}

export function returned(exit: Labels, given: Labels): Labels {
  return wrapped(exit, (from) => ({ kind: "exit", given, from }));
}

function wrapped(labels: Labels, wrap: (from: Trace, cell: Cell, name: TextLabel) => Trace): Labels {
  return new Map(
    Array.from(labels, ([cell, label]) => [
      cell,
      {
        untrusted: label.untrusted && wrap(label.untrusted, cell, "untrusted"),
        private: label.private && wrap(label.private, cell, "private"),
      },
    ]),
  );
}

/** From the source to the end. The way through a module is listed once, since nested calls would double it at each level. */
export function pathTo(end: Trace): Link[] {
  const links: Link[] = [];
  const open: (Trace & { kind: "exit" })[] = [];
  const entries = new Map<Trace, Trace>();
  let trace: Trace | undefined = end;
  while (trace) {
    if (trace.kind === "link") {
      links.push(trace.link);
      trace = trace.from;
    } else if (trace.kind === "exit") {
      open.push(trace);
      trace = entries.get(trace.from) ?? trace.from;
    } else {
      const exit = open.pop();
      if (exit) entries.set(exit.from, trace);
      trace = exit?.given.get(trace.cell)?.[trace.label] ?? trace.from;
    }
  }
  return links.toReversed();
}
