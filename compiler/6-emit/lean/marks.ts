/** Writes the flow equations as marks on the statements, for the theorem about untrusted text. */

import { obtain, type Start } from "../../../runtime/core/index.js";
import type { ConfiguredStep } from "../../3-ir/settings.js";
import type { Block, Step } from "../../3-ir/step.js";
import { blocksOf, isConcurrent, stepsIn } from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";
import {
  mayHaveFlows,
  ProgramEquations,
  type Call,
  type Cell,
  type Equations,
  type ModuleCall,
  type Sink,
  type Term,
  type WorkflowEquations,
} from "../../4-analyze/flows/index.js";
import type { Analysis } from "../../4-analyze/index.js";
import type { LeanFile } from "./file.js";
import { applied, indent, list, Names, quoted, stacked } from "./text.js";

const TOOL_LABELS = ["untrusted", "private", "acts", "sends"] as const;

/** What `guardsUntrusted` says. A `tool` step is the author's choice, so it may act on untrusted text. */
export const UNTRUSTED_CLAIM =
  "only with a guard can a model that read untrusted text choose a call that acts, or such text decide where private data is sent";

/** What the marks of all modules share. */
export class Labelling {
  /** Whether untrusted text could decide some call that has been marked, if it got there. */
  hasSink = false;
  private readonly cells: Map<Cell, number>;
  private readonly ids: Map<WorkflowEquations, number>;

  private constructor(readonly equations: ProgramEquations) {
    this.cells = new Map(equations.files.all.map((cell, number) => [cell, number]));
    this.ids = new Map([[equations.entry, 0]]);
  }

  /** A program that lacks one end of every flow gets no marks. */
  static of(analysis: Analysis): Labelling | undefined {
    const equations = new ProgramEquations(analysis, analysis.start);
    return mayHaveFlows(equations) ? new Labelling(equations) : undefined;
  }

  numberOf(cell: Cell): number {
    return obtain(this.cells, cell, () => this.cells.size);
  }

  idOf(module: WorkflowEquations): number {
    return obtain(this.ids, module, () => this.ids.size);
  }

  /** The tools of a step that lists none, if another step names one that it is not offered. */
  onlyOffered(step: ConfiguredStep): readonly string[] | undefined {
    const offered = this.equations.toolsOf(step);
    return offered.length < this.equations.tools.size ? offered : undefined;
  }

  definition(): string {
    const tools = [...this.equations.tools].flatMap(([name, labels]) => {
      const fields = TOOL_LABELS.filter((label) => labels[label]).map(
        (label) => `, ${fieldOf(label)} := true`,
      );
      return fields.length > 0 ? `{ name := ${quoted(name)}${fields.join("")} }` : [];
    });
    const files = this.equations.files.all.length;
    return `def labelling : Labelling := { files := ${files}, tools := [\n${indent(tools.join(",\n"))}] }`;
  }
}

/** The start that the theorem assumes, as in "a run with no mount and no network for code". */
export function showStart({ hasNetwork, hasMount, hasWritableMount }: Start): string {
  const mounts = hasWritableMount ? "any mounts" : hasMount ? "read-only mounts" : "no mount";
  return `with ${mounts} and ${hasNetwork ? "the" : "no"} network for code`;
}

function fieldOf(label: string): string {
  return label === "private" ? "«private»" : label;
}

/** The marks of one module. */
export class Marks {
  private readonly cells = new Map<Cell, string>();
  private readonly names = new Names();
  private readonly entries: ReadonlyMap<Block, Equations | undefined>;

  constructor(
    private readonly file: LeanFile,
    private readonly labelling: Labelling,
    private readonly equations: WorkflowEquations,
  ) {
    this.entries = new Map(
      stepsIn(equations.workflow.body).flatMap((step) =>
        blocksOf(step).map((block, index) => [block, equations.of(step).enter[index]] as const),
      ),
    );
  }

  /** The equations of a module, as this step calls it. */
  calleeOf(step: Step, workflow: Workflow): WorkflowEquations | undefined {
    const { calls } = this.equations.of(step);
    return calls.filter(isModuleCall).find(({ module }) => module.workflow === workflow)?.module;
  }

  module(statements: readonly string[]): string {
    const body = this.file.block([...this.applying(this.equations.start), ...statements]);
    return stacked(`.marked (.module ${this.labelling.idOf(this.equations)})`, body);
  }

  step(step: Step, statements: readonly string[]): readonly string[] {
    const { failure, before, calls, after } = this.equations.of(step);
    const inside = isConcurrent(step) ? [this.marked(".concurrent", statements)] : statements;
    const parts = [
      this.emitEquations([...failure, ...before]),
      this.emitCalls(calls),
      this.emitEquations(after),
    ];
    return parts.join() === "[],.none,[]" ? inside : [this.marked(applied(".step", ...parts), inside)];
  }

  entering(block: Block): string[] {
    return this.applying(this.entries.get(block) ?? []);
  }

  /** A loop's test can fail, and quote what it reads, after any iteration. */
  testing(loop: Step): string[] {
    return this.applying(this.equations.of(loop).failure);
  }

  definitions(): string {
    const cells = Array.from(
      this.cells,
      ([cell, name]) => `def ${name} : Cell := ${this.labelling.numberOf(cell)}`,
    );
    return cells.join("\n");
  }

  private applying(equations: Equations): string[] {
    const text = this.emitEquations(equations);
    return text === "[]" ? [] : [`.marked (.step ${text} .none []) .skip`];
  }

  private marked(mark: string, statements: readonly string[]): string {
    const [only, other] = statements;
    return stacked(applied(".marked", mark), only && !other ? only : this.file.block(statements));
  }

  /** Tools with the same equations and sinks share one use. */
  private emitCalls(calls: readonly Call[]): string {
    const tools = new Map<string, string[]>();
    for (const call of calls) {
      if (call.kind !== "tool") continue;
      const text = `${list(call.sinks.map((sink) => this.emitSink(sink)))}, ${this.emitEquations(call.after)}`;
      if (text !== "[], []") obtain(tools, text, () => []).push(quoted(call.tool.name));
    }
    const uses = Array.from(tools, ([text, names]) => `⟨${list(names)}, ${text}⟩`);
    const links = calls.filter(isModuleCall).map(({ module, passes, returns, after }) => {
      const parts = [this.emitEquations(passes), this.emitEquations(returns), this.emitEquations(after)];
      return `⟨${this.labelling.idOf(module)}, ${parts.join(", ")}⟩`;
    });
    if (uses.length + links.length === 0) return ".none";
    return this.file.define("calls", "Calls", `⟨[${uses.join(",\n    ")}],\n   [${links.join(",\n    ")}]⟩`);
  }

  private emitSink({ flow, choice, data = [], guards }: Sink): string {
    this.labelling.hasSink ||= choice.length > 0;
    const conditions = list(guards.map((guard) => this.emitTerms(guard)));
    return `⟨.${flow}, ${this.emitTerms(choice)}, ${this.emitTerms(data)}, ${conditions}⟩`;
  }

  private emitEquations(equations: Equations): string {
    return list(equations.map(({ cell, terms }) => `⟨${this.nameOf(cell)}, ${this.emitTerms(terms)}⟩`));
  }

  private emitTerms(terms: readonly Term[]): string {
    const sources = terms.map((term) =>
      term.kind === "cell"
        ? `.${term.isVerdict ? "verdict" : "cell"} ${this.nameOf(term.cell)}`
        : `.${term.label}`,
    );
    return list([...new Set(sources)]);
  }

  private nameOf(cell: Cell): string {
    return obtain(this.cells, cell, () => {
      const { kind, name, field } = cell;
      const stem = kind === "file" ? `file ${name}` : kind === "rule" ? kind : name;
      return `c.${this.names.fresh([stem, field ?? ""].join(" ").trim())}`;
    });
  }
}

function isModuleCall(call: Call): call is ModuleCall {
  return call.kind === "module";
}
