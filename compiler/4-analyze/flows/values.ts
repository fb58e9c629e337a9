/** Which cells hold a value, and which cells an expression reads. */

import { obtain } from "../../../runtime/core/index.js";
import {
  childrenOf,
  partsOf,
  unwrapped,
  type Expression,
  type ExpressionOf,
  type Variable,
} from "../../3-ir/expression.js";
import type { OperationName } from "../../3-ir/operations.js";
import { ANY, fieldsOf, isUnknown, typeAtPath, type Type } from "../../3-ir/types.js";
import type { Typing } from "../../3-ir/typing.js";
import { stepsIn } from "../../3-ir/walk.js";
import type { Analysis } from "../index.js";
import { termOf, type Cell, type Equation, type Term } from "./cells.js";
import { isVerdict, recordIn, trimmedFields } from "./verdicts.js";

/** The cell of a whole value, and then those of its fields. */
export type Holder = readonly [Cell, ...Cell[]];

/** The label of a value, or of one field of it or of its items. */
export type Labelled = (field?: string) => readonly Term[];

/** Each returns its first operand or some of its items, so fields keep their labels. */
const KEEPS_FIELDS: readonly OperationName[] = ["unpack", "literalOrText", "asList", "limited", "slice"];

export class Values {
  private readonly variables = new Map<Variable, Holder>();
  private readonly sources = new Map<Variable, Expression>();
  /** The fields that are read, and whose label their type does not tell: a built map's, and a reply's records. */
  private readonly trackedFields: ReadonlySet<string>;
  /** For the parameters that have no type, which would otherwise lose their argument's verdicts. */
  private readonly readFields = new Map<Variable, Set<string>>();
  private readonly typing: Typing;

  constructor(private readonly analysis: Analysis) {
    const { program, types, liveness } = analysis;
    const steps = program.workflows.flatMap(({ body }) => stepsIn(body));
    const parameters = program.workflows.flatMap((each) => (each.isEntry ? [] : each.parameters));
    for (const { variable, type } of parameters)
      if (isUnknown(type)) this.readFields.set(variable, new Set());
    const [keys, read] = [new Set<unknown>(), new Set<string>()];
    for (const part of partsOf(steps.flatMap((step) => liveness.operandsOf(step)))) {
      if (part.kind === "comprehension") this.sources.set(part.binding, part.source);
      if (part.kind === "map")
        for (const { key } of part.entries) keys.add(key.kind === "literal" && key.value);
      // A number may be a position in a list.
      if (part.kind !== "field" || /^-?\d+$/.test(part.name)) continue;
      read.add(part.name);
      const owner = unwrapped(part.of);
      if (owner.kind === "read") this.readFields.get(owner.variable)?.add(part.name);
    }
    for (const step of steps)
      if (step.kind === "model" && step.output)
        for (const name of trimmedFields(step.output.type)) keys.add(name);
    this.trackedFields = new Set([...read].filter((name) => keys.has(name)));
    // The checker believes the type that a server gives for its result, and the run does not enforce it.
    const isBelieved = steps.some(
      (step) => step.kind === "tool" && step.type?.isResultUnchecked && step.type.returns.kind !== "any",
    );
    this.typing = isBelieved ? types.typing : analysis.pathTyping;
  }

  holder(cell: Cell, type: Type, others: Iterable<string> = []): Holder {
    const declared = [...(fieldsOf(recordIn(type))?.keys() ?? [])];
    const fields = new Set([...declared.filter((name) => this.trackedFields.has(name)), ...others]);
    return [cell, ...Array.from(fields, (field) => ({ ...cell, field }))];
  }

  ofVariable(variable: Variable): Holder {
    return obtain(this.variables, variable, () =>
      this.holder(
        { kind: "variable", name: variable.name, variable },
        this.analysis.types.of(variable),
        this.readFields.get(variable),
      ),
    );
  }

  /** What the value, or a field of it, may hold. A test or a filter only chooses, as a branch does. */
  termsOf(value: Expression, field?: string): readonly Term[] {
    const terms = this.partsHeld(value, field);
    return terms.length > 0 ? ofType(terms, this.typing.of(value), field) : terms;
  }

  /** All that the expression reads, which its failure may quote and on which its truth rests. */
  readBy(value: Expression, isLeftOut: (path: Expression) => boolean = () => false): readonly Term[] {
    const root = rootOf(value);
    if (!root) return childrenOf(value).flatMap((part) => this.readBy(part, isLeftOut));
    return root.variable.role === "bound" || isLeftOut(value) ? [] : this.termsOf(value);
  }

  private partsHeld(value: Expression, field?: string): readonly Term[] {
    const all = (parts: readonly Expression[], name?: string): Term[] =>
      parts.flatMap((part) => this.termsOf(part, name));
    switch (value.kind) {
      case "read": {
        if (value.variable.role !== "bound")
          return [{ kind: "cell", cell: cellOf(this.ofVariable(value.variable), field), read: value }];
        const source = this.sources.get(value.variable);
        return source ? this.termsOf(source, field) : [];
      }
      case "field":
        return this.termsOf(value.of, value.name);
      case "map": {
        const isWritten = value.entries.every(({ key }) => key.kind === "literal");
        const own = value.entries.filter(({ key }) => key.kind === "literal" && key.value === field);
        // A number may be a position in the list that holds this map.
        const isOwn = isWritten && own.length > 0 && this.trackedFields.has(field ?? "");
        return all(isOwn ? own.map((entry) => entry.value) : childrenOf(value));
      }
      case "list":
        return all(value.items, field);
      case "conditional":
        return all([value.whenTrue, value.whenFalse], field);
      case "comprehension":
        return this.termsOf(value.element, field);
      case "apply":
        return all(value.operands, KEEPS_FIELDS.includes(value.operation) ? field : undefined);
      case "text":
      case "env":
      case "literal":
      case "invalid":
        return all(childrenOf(value));
    }
  }
}

/** The read that a path of fields starts at. */
export function rootOf(value: Expression): ExpressionOf<"read"> | undefined {
  const path = unwrapped(value);
  return path.kind === "field" ? rootOf(path.of) : path.kind === "read" ? path : undefined;
}

/** The label of a value that is known to be of the type, or of a field of it. */
export function ofType(
  terms: readonly Term[],
  type: Type,
  field?: string,
  isTrimmed?: boolean,
): readonly Term[] {
  const part = field === undefined ? undefined : typeAtPath(recordIn(type), [field]);
  if (!isVerdict(type, isTrimmed) && !isVerdict(part ?? ANY, isTrimmed)) return terms;
  return terms.flatMap((term): Term | [] =>
    term.kind === "cell" ? { ...term, isVerdict: true } : term.label === "private" ? term : [],
  );
}

export function heldBy(holder: Holder): Labelled {
  return (field) => [termOf(cellOf(holder, field))];
}

export function set(holder: Holder, value: Labelled): Equation[] {
  return holder.map((cell) => ({ cell, terms: value(cell.field) }));
}

export function add(holder: Holder, value: Labelled): Equation[] {
  return holder.map((cell) => ({ cell, terms: [termOf(cell), ...value(cell.field)] }));
}

function cellOf(holder: Holder, field: string | undefined): Cell {
  return holder.find((cell) => cell.field === field) ?? holder[0];
}
