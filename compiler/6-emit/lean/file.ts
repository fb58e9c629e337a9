import { obtain, type Value } from "../../../runtime/core/index.js";
import { readsIn, type Expression, type ExpressionOf, type Variable } from "../../3-ir/expression.js";
import type { Step } from "../../3-ir/step.js";
import { writersByVariable } from "../../3-ir/walk.js";
import type { Decisions } from "../../4-analyze/analyses/paths/facts.js";
import { Flow } from "../../4-analyze/analyses/paths/index.js";
import type { Visit } from "../../4-analyze/cost/visits.js";
import type { WorkflowEquations } from "../../4-analyze/flows/index.js";
import type { Analysis } from "../../4-analyze/index.js";
import type { NeededSizes } from "./bounds.js";
import type { ModuleTable } from "./index.js";
import { Marks } from "./marks.js";
import type { Taken } from "./rulings.js";
import { indent, list, Names, quoted } from "./text.js";

/** Lean takes longer for each item as a list grows, so a longer block is cut into definitions of this many. */
const MAX_BLOCK_LENGTH = 32;

/** A point in a module. */
export interface Scope {
  readonly file: LeanFile;
  readonly decisions: Decisions;
  /** The items of the unrolled iterations around this point, where their bodies do not set them. */
  readonly items: ReadonlyMap<Variable, Value>;
  /** The comparisons around this point whose subjects are still unchanged. */
  readonly path: readonly Taken[];
  /** Starts the ids of the steps in an unrolled iteration. */
  readonly prefix: string;
  /** Inside concurrent work, the copies that it has of variables. */
  readonly copies: ReadonlyMap<Variable, Variable>;
  /** The variables that belong to each concurrent iteration around this point. */
  readonly owners: readonly Variable[][];
}

/** The definitions of one module. */
export class LeanFile {
  /** In the order of their numbers. */
  readonly variables = new Map<Variable, string>();
  private readonly names = new Names();
  private readonly definitions = new Map<string, string>();
  /** The variables that a claim of the checker's, which Lean cannot prove, shows to be set. */
  private readonly unproved = new Set<Variable>();
  readonly flow: Flow;
  /** Nothing if the program claims no bound. */
  readonly needed: NeededSizes | undefined;
  readonly writers: ReadonlyMap<Variable, readonly Step[]>;
  readonly marks: Marks | undefined;

  constructor(
    readonly visit: Visit,
    readonly analysis: Analysis,
    readonly table: ModuleTable,
    equations: WorkflowEquations | undefined,
  ) {
    const { labelling } = table;
    this.marks = labelling && equations && new Marks(this, labelling, equations);
    this.needed = table.neededBy(visit);
    this.flow = analysis.flowOf(visit.workflow);
    this.writers = writersByVariable(visit.workflow.body);
  }

  /** The later reads of these variables are guarded, unless every path through the text sets them first. */
  leaveUnproved(variables: Iterable<Variable>): void {
    const [{ liveness }, { workflow }] = [this.analysis, this.visit];
    const inputs = liveness.passedTo(workflow).map(({ variable }) => variable);
    for (const variable of variables)
      if (liveness.isLiveAtStart(workflow.body, variable) && !inputs.includes(variable))
        this.unproved.add(variable);
  }

  /**
   * A read is guarded if it is unset only after an empty loop, or on a path that its conditions rule out, or if the
   * checker can follow it only in the written program. Lean checks every other read itself, whatever the checker found.
   */
  isGuarded(read: ExpressionOf<"read">): boolean {
    const fact = this.flow.factAt(read);
    if (!fact?.gap) return fact ? this.unproved.has(read.variable) : this.unproved.size > 0;
    const gap = this.table.writtenFlowOf(this.visit.workflow).factAt(read)?.gap;
    return !gap || /-loop|excluded/.test(gap.kind);
  }

  nameOf(variable: Variable): string {
    return obtain(this.variables, variable, () => `v.${this.names.fresh(variable.name)}`);
  }

  /** A name for the term. Equal terms share one. */
  define(stem: string, type: string, term: string): string {
    const definition = `: ${type} :=${term.includes("\n") ? " " : "\n  "}${term}`;
    return obtain(this.definitions, definition, () => `${stem}${this.definitions.size + 1}`);
  }

  block(statements: readonly string[]): string {
    if (statements.length === 0) return ".skip";
    if (statements.length <= MAX_BLOCK_LENGTH) return `.block [\n${indent(statements.join(",\n"))}]`;
    const parts = Array.from({ length: Math.ceil(statements.length / MAX_BLOCK_LENGTH) }, (_, index) =>
      statements.slice(index * MAX_BLOCK_LENGTH, (index + 1) * MAX_BLOCK_LENGTH),
    );
    return this.block(parts.map((part) => this.define("part", "Stmt", this.block(part))));
  }

  /** The definitions, in the order in which Lean must read them. */
  sections(body: string): string[] {
    return [
      [...this.variables.values()].map((name, index) => `def ${name} : Var := ${index}`).join("\n"),
      this.marks?.definitions() ?? "",
      ...[...this.definitions].map(([definition, name]) => `def ${name} ${definition}`),
      `def body : Stmt := ${body}`,
    ].filter((section) => section !== "");
  }
}

export function idOf({ prefix }: Scope, { id }: Step): string {
  return quoted(prefix + id);
}

export function nameIn({ file, copies }: Scope, variable: Variable): string {
  return file.nameOf(copies.get(variable) ?? variable);
}

export function namesIn(scope: Scope, variables: readonly Variable[]): string {
  return list([...new Set(variables.map((variable) => nameIn(scope, variable)))]);
}

/** A variable that the source does not have. */
export function temporary({ owners }: Scope, name: string): Variable {
  const variable: Variable = { name, index: -1, role: "builtin" };
  for (const own of owners) own.push(variable);
  return variable;
}

/** The scope of work that has its own copies of these variables. */
export function withCopies(scope: Scope, variables: Iterable<Variable>): Scope {
  const copies = [...variables].map((variable) => [variable, temporary(scope, variable.name)] as const);
  return copies.length === 0 ? scope : { ...scope, copies: new Map([...scope.copies, ...copies]) };
}

export function readsOf(scope: Scope, expressions: readonly Expression[]): string {
  const { file } = scope;
  const reads = readsIn(expressions).filter(({ isOptional }) => !isOptional);
  const guarded = reads.filter((read) => file.isGuarded(read));
  for (const read of guarded) file.table.guardedReads.add(read);
  const names = [reads.filter((read) => !guarded.includes(read)), guarded].map((some) =>
    namesIn(
      scope,
      some.map(({ variable }) => variable),
    ),
  );
  return `⟨${names.join(", ")}⟩`;
}
