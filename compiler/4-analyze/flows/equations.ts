/** The flow equations of a program, and the cells that they are about. */

import {
  CODE_TOOLS,
  FILE_READER,
  NO_LABELS,
  obtain,
  WIDEST_START,
  type Start,
} from "../../../runtime/core/index.js";
import { NAMED_ONLY_TOOLS } from "../../../runtime/tools/signatures.js";
import { declaredTools, toolsIn } from "../../3-ir/custom-tools.js";
import { plainApprovals, Policy } from "../../3-ir/policy.js";
import type { Rule } from "../../3-ir/rules.js";
import { typeOfTool } from "../../3-ir/schema-type.js";
import { Settings, type ConfiguredStep } from "../../3-ir/settings.js";
import type { Block, ContractStep, Step } from "../../3-ir/step.js";
import { toolType, type ToolType } from "../../3-ir/tools.js";
import { inputLabels, labelsIn, type ExplainedTool, type LabelDeclaration } from "../../3-ir/trust.js";
import { ANY, type Type } from "../../3-ir/types.js";
import { blocksOf, failuresOf, hasControl, rulesOf } from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";
import { attachedPaths } from "../analyses/files.js";
import type { Liveness } from "../analyses/liveness.js";
import { toolsOf } from "../analyses/needs.js";
import type { Analysis } from "../index.js";
import { sourcesOf } from "./calls.js";
import type { Cell, Equations, StepEquations, ToolCall, WorkflowEquations } from "./cells.js";
import { equationsOf } from "./steps.js";
import { add, ofType, Values, type Holder } from "./values.js";
import { WorkspaceCells, type KnownArguments, type Write } from "./workspace.js";

/** The analysis may be of the program as it is written or as it is scheduled. All else is computed when it is asked for. */
export class ProgramEquations {
  /** The tools that some step may call, and the one that reads paths as files if the program needs it. */
  readonly tools: ReadonlyMap<string, ExplainedTool>;
  readonly context: Cell = { kind: "context", name: "context" };
  readonly chooser: Cell = { kind: "chooser", name: "chooser" };
  /** The one that a workflow's caller gets. */
  readonly error: Cell = { kind: "error", name: "error" };
  /** Whether any step goes on after a failure. */
  readonly catches: boolean;
  /** Those of the program's own tools that have a file parameter. */
  readonly takingFiles: ReadonlySet<string>;
  private readonly byDefault: readonly string[];
  /** The tools that some `bind` names. */
  private readonly bound: ReadonlySet<string>;
  private readonly frames = new Map<Workflow, Map<Settings, Map<string, Frame>>>();
  private readonly rules = new Map<string, Cell>();
  private readonly owned = new Map<Step | Workflow, Map<Cell["kind"], Holder>>();
  private knownEntry?: Frame;
  private knownValues?: Values;
  private knownFiles?: WorkspaceCells;

  constructor(
    readonly analysis: Analysis,
    readonly start: Start,
    /** Labels to assume beside those that the program declares. */
    supposed: readonly LabelDeclaration[] = [],
  ) {
    const { program, configuredSteps } = analysis;
    const own = new Set(declaredTools(program.customTools).map(({ spec }) => spec.name));
    this.byDefault = toolsIn(program).filter((name) => own.has(name) || !NAMED_ONLY_TOOLS.has(name));
    const rules = configuredSteps.flatMap(({ step }) => rulesOf(step));
    this.bound = new Set(rules.flatMap(({ kind, tool }) => (kind === "bind" ? tool.name : [])));
    this.catches = configuredSteps.some(({ step }) => hasControl(step, "catch") || failuresOf(step));
    const labels = labelsIn(program, supposed);
    const tools = new Map(this.namesIn(configuredSteps).map((name) => [name, labels.ofTool(name, start)]));
    this.takingFiles = new Set([...own].filter((name) => tools.get(name)?.reads.length));
    if (this.takingFiles.size > 0 || configuredSteps.some(({ step }) => attachedPaths(analysis, step).length))
      tools.set(FILE_READER, labels.ofTool(FILE_READER, start));
    this.tools = tools;
  }

  get entry(): WorkflowEquations {
    const { entry } = this.analysis.program;
    return (this.knownEntry ??= this.frame(entry, Settings.ofEntry(entry), Policy.NONE, [], false));
  }

  /** Some guards cover code only if it has the network. `WIDEST_START` stands for the starts without it too. */
  get isAlwaysOnline(): boolean {
    return this.start.hasNetwork && this.start !== WIDEST_START;
  }

  get values(): Values {
    return (this.knownValues ??= new Values(this.analysis));
  }

  get files(): WorkspaceCells {
    const { program, configuredSteps } = this.analysis;
    const writes = (tool: string, given?: KnownArguments): Write => [
      this.tools.get(tool)?.writes ?? [],
      given,
    ];
    return (this.knownFiles ??= new WorkspaceCells(
      program,
      [
        ...this.namesIn(configuredSteps.filter(({ step }) => !this.knownArguments(step))).map((name) =>
          writes(name),
        ),
        ...configuredSteps.flatMap(({ step }) =>
          step.kind === "tool" ? [writes(step.tool.name, this.knownArguments(step))] : [],
        ),
      ],
      CODE_TOOLS.some((name) => this.tools.has(name)),
    ));
  }

  toolsOf(step: ConfiguredStep): readonly string[] {
    return step.step.kind === "model" && this.leavesNoTurn(step.settings)
      ? []
      : (toolsOf(step) ?? this.byDefault);
  }

  /** A run can raise the limit on a step's requests, so `WIDEST_START` does not rely on it. */
  leavesNoTurn(settings: Settings): boolean {
    return this.start !== WIDEST_START && settings.leavesNoTurnForCalls;
  }

  private namesIn(steps: readonly ConfiguredStep[]): string[] {
    return [...new Set([...new Set(steps.map((each) => this.toolsOf(each)))].flat())];
  }

  /** Those of a `tool` step, unless a `bind` may replace or add some. */
  knownArguments(step: Step): KnownArguments {
    return step.kind === "tool" && !this.bound.has(step.tool.name) ? step.arguments : undefined;
  }

  /** Whether a rule about the tool can change its equations. */
  mayHaveRules(tool: string): boolean {
    const { acts, sends } = this.tools.get(tool) ?? NO_LABELS;
    return acts || sends || this.bound.has(tool);
  }

  typeOf(tool: string): ToolType | undefined {
    const own = declaredTools(this.analysis.program.customTools).find(({ spec }) => spec.name === tool);
    return own ? typeOfTool(own) : toolType(tool);
  }

  /** A written rule has one cell, though each step has a copy of the rule. */
  cellOfRule(rule: Rule): Cell {
    const { file, start } = (rule.kind === "bind" ? rule.argument : rule.tool).span;
    const name = `${rule.kind} ${rule.tool.name} ${file.path}:${start}`;
    return obtain(this.rules, name, () => ({ kind: "rule", name }));
  }

  /** The cells of this kind that belong to a step or a workflow. */
  holderOf(owner: Step | Workflow, kind: Cell["kind"], type: Type = ANY): Holder {
    return obtain(
      obtain(this.owned, owner, () => new Map<Cell["kind"], Holder>()),
      kind,
      () => this.values.holder({ kind, name: kind }, type),
    );
  }

  resultOf(workflow: Workflow): Holder {
    return this.holderOf(workflow, "result", this.analysis.types.resultOf(workflow));
  }

  /** `rules` are the cells of the callers' rules, from the outermost. */
  frame(
    workflow: Workflow,
    settings: Settings,
    policy: Policy,
    rules: readonly Cell[],
    isChosen: boolean,
  ): Frame {
    const bySettings = obtain(this.frames, workflow, () => new Map<Settings, Map<string, Frame>>());
    return obtain(
      obtain(bySettings, settings, () => new Map<string, Frame>()),
      [isChosen, ...rules.map(({ name }) => name)].join("\n"),
      () => new Frame(this, workflow, settings, policy, rules, isChosen),
    );
  }
}

interface Surroundings {
  /** The step that takes its output, or what it yields. */
  readonly block?: Step;
  /** The step that takes its failure. */
  readonly catcher?: Step;
  /** Its `requires`, which come before it and before the step that its `on_error` makes. */
  readonly requires: readonly ContractStep[];
}

export class Frame implements WorkflowEquations {
  /** The calls that models choose, by the cell that takes their failures and by the tool. */
  readonly sharedCalls = new Map<Cell | undefined, Map<string, ToolCall>>();
  private readonly steps = new Map<Step, StepEquations>();
  private readonly around = new Map<Step, Surroundings>();

  constructor(
    readonly program: ProgramEquations,
    readonly workflow: Workflow,
    readonly settings: Settings,
    readonly policy: Policy,
    readonly rules: readonly Cell[],
    /** A model may have chosen to call it or one of its callers. */
    readonly isChosen: boolean,
  ) {
    this.survey(workflow.body, { requires: [] });
  }

  get start(): Equations {
    return this.workflow.parameters.flatMap(({ variable, span, type }) => {
      const labels = inputLabels(this.workflow, variable.name);
      const sources = sourcesOf("input", { name: variable.name, span }, labels);
      const holder = this.program.values.ofVariable(variable);
      return sources.length > 0 ? add(holder, (field) => ofType(sources, type, field)) : [];
    });
  }

  of(step: Step): StepEquations {
    return obtain(this.steps, step, () => equationsOf(this, step));
  }

  get liveness(): Liveness {
    return this.program.analysis.liveness;
  }

  blockAround(step: Step): Step | undefined {
    return this.around.get(step)?.block;
  }

  /** Where the step's failure goes, unless it ends the run. */
  errorOf(step: Step): Cell | undefined {
    const catcher = this.around.get(step)?.catcher;
    if (catcher) return this.program.holderOf(catcher, "error")[0];
    return this.program.catches && !this.workflow.isEntry ? this.program.error : undefined;
  }

  requirementsOf(step: Step): readonly ContractStep[] {
    return this.around.get(step)?.requires ?? [];
  }

  /** The module as this step calls it. */
  callee(step: Step, module: Workflow, isChosen: boolean): Frame {
    const { program, workflow, settings, policy } = this;
    const own = [...plainApprovals(workflow), ...rulesOf(step)].map((rule) => program.cellOfRule(rule));
    const rules = [...new Set([...this.rules, ...own])];
    return program.frame(module, settings.inside(module), policy.at(workflow, step), rules, isChosen);
  }

  private survey(block: Block, around: Surroundings): void {
    let { requires } = around;
    for (const step of block) {
      requires = requires.filter(({ id }) => id === step.id);
      this.around.set(step, { ...around, requires });
      if (step.kind === "contract" && step.role === "requires") requires = [...requires, step];
      const isTry = hasControl(step, "catch");
      for (const [index, inner] of blocksOf(step).entries()) {
        const catches = isTry ? index === 0 : failuresOf(step) !== undefined;
        this.survey(inner, {
          block: isTry ? around.block : step,
          catcher: catches ? step : around.catcher,
          requires: isTry ? requires : [],
        });
      }
    }
  }
}
