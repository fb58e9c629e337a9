/** Runs a program on symbolic values, through its modules, to find what the first request of each model step is made of. */

import { obtain, PROMPT_FIELD, type PlannedMark } from "../../../runtime/core/index.js";
import { READ_ONLY_TOOLS } from "../../../runtime/tools/signatures.js";
import { textOf } from "../../1-parse/source.js";
import type { Expression, Variable } from "../../3-ir/expression.js";
import { exampleFilesOf, promptPartsOf, sectionOf, unquoted } from "../../3-ir/prompt.js";
import { Settings } from "../../3-ir/settings.js";
import type { Block, CallStep, ModelStep, Step } from "../../3-ir/step.js";
import { showType } from "../../3-ir/types.js";
import {
  blocksOf,
  boundOnEntry,
  hasControl,
  isLoop,
  operandsOf,
  toolArgumentsOf,
  savedBy,
  stepsInside,
  writtenBy,
} from "../../3-ir/walk.js";
import type { Program, Workflow } from "../../3-ir/workflow.js";
import { appendedIn } from "./appends.js";
import { Terms, type Term } from "./terms.js";

/** Modules that call each other can multiply the steps without bound. Those past this many get no marks. */
const MAX_STEPS = 20_000;

/** A stretch of a request that is the same in two requests as a whole, or not at all. */
export interface Piece {
  readonly term: Term;
  readonly section: PlannedMark["in"];
  /** Where it ends in its section, unless it ends the section. */
  readonly end?: PlannedMark["after"];
  /** A line that is written in the program, or the part of one beside a placeholder. */
  readonly text?: string;
  readonly value?: Expression;
  readonly isFile?: boolean;
  /** It stands for tools or messages, which may be long. */
  readonly isLong?: boolean;
}

/** Where a step stands in a run. */
interface Place {
  /** Such as `3.*.1`. */
  readonly id: string;
  readonly loops: readonly Step[];
  /** For each choice around it, the branch that it is in. */
  readonly branches: ReadonlyMap<object, number>;
  /** The variables that the innermost loop only appends to. */
  readonly appended?: readonly Variable[];
}

/** The first request of a model step, for one chain of callers. */
export interface SymbolicRequest extends Place {
  readonly step: ModelStep;
  /** In the order in which a provider reads them. */
  readonly pieces: readonly Piece[];
  /** Who sends its conversation again: another step, or only its own later iterations of so many loops. */
  continuedBy?: "step" | number;
}

interface Thread {
  readonly system: readonly Piece[];
  readonly depth: number;
  /** Absent before the first turn. */
  history?: Term;
  /** The requests that no step has continued yet, by their settings. */
  readonly open: Map<Term, SymbolicRequest[]>;
}

/** One call of one file. */
interface Scope {
  readonly workflow: Workflow;
  readonly callers: readonly Workflow[];
  readonly settings: Settings;
  readonly variables: Map<Variable, Term>;
  readonly prompts: Map<Variable, readonly Piece[]>;
  readonly threads: Map<Variable, Thread>;
}

export function requestsOf({ entry }: Program): SymbolicRequest[] {
  const walker = new Walker();
  const place = { id: "", loops: [], branches: new Map() };
  walker.enter(entry, [], Settings.ofEntry(entry), place, () => walker.terms.fresh(0));
  return walker.requests;
}

/** Whether no run makes both, in one iteration. */
export function areExclusive(a: Place, b: Place): boolean {
  return [...a.branches].some(([choice, branch]) => (b.branches.get(choice) ?? branch) !== branch);
}

class Walker {
  readonly requests: SymbolicRequest[] = [];
  readonly terms = new Terms();
  private steps = 0;

  enter(
    workflow: Workflow,
    callers: readonly Workflow[],
    settings: Settings,
    place: Place,
    argument: (name: string) => Term | undefined,
  ): void {
    if (callers.includes(workflow) || this.steps > MAX_STEPS) return;
    const variables = new Map<Variable, Term>();
    for (const { variable, default: fallback } of workflow.parameters) {
      const value = argument(variable.name) ?? (fallback && this.terms.evaluate(fallback, variables));
      if (value) variables.set(variable, value);
    }
    if (workflow.previousOutput) variables.set(workflow.previousOutput, this.terms.fresh(place.loops.length));
    const scope = { workflow, callers, settings, variables, prompts: new Map(), threads: new Map() };
    this.block(workflow.body, scope, place);
  }

  private block(block: Block, scope: Scope, place: Place): void {
    for (const step of block) {
      this.steps += 1;
      for (const term of place.appended?.map((variable) => scope.variables.get(variable)) ?? [])
        if (term?.depth === place.loops.length) term.grows = true;
      const known = this.step(step, scope, place);
      const result = known ?? this.terms.fresh(place.loops.length);
      const target = savedBy(step);
      for (const variable of target?.variables ?? [])
        scope.variables.set(variable, target?.computedName ? this.terms.fresh(place.loops.length) : result);
      if (step.previous) scope.variables.set(step.previous, result);
    }
  }

  /** Returns the step's result, if that depends on its operands alone. */
  private step(step: Step, scope: Scope, place: Place): Term | undefined {
    const evaluate = (value: Expression): Term => this.terms.evaluate(value, scope.variables);
    const own = { ...place, id: [place.id, step.id].filter(Boolean).join(".") };
    if (step.kind === "assign") {
      this.assign(step.target.variables[0], step.value, scope, place);
      return evaluate(step.value);
    }
    // A file that is read again has seldom changed, and a wrong guess costs only a cache write.
    if (step.kind === "tool" && READ_ONLY_TOOLS.has(step.tool.name))
      return this.terms.of(`tool ${step.tool.name}`, operandsOf(step).map(evaluate));
    if (step.kind === "model") this.ask(step, scope, own);
    else if (step.kind === "call") this.call(step, scope, own);
    else if (isLoop(step)) this.loop(step, scope, own);
    else if (hasControl(step, "branch")) this.branch(step, scope, place);
    else {
      for (const block of blocksOf(step)) {
        const bound = boundOnEntry(step, block);
        if (bound) scope.variables.set(bound, this.terms.fresh(place.loops.length));
        this.block(block, scope, place);
      }
      if (hasControl(step, "catch")) this.forget(step, scope, place.loops.length);
    }
    return undefined;
  }

  private assign(variable: Variable | undefined, value: Expression, scope: Scope, { loops }: Place): void {
    if (variable?.role === "prompt") scope.prompts.set(variable, this.piecesOf(value, "system", scope));
    if (variable?.role !== "conversation" || value.kind !== "apply") return;
    const [operand] = value.operands;
    const forked = operand?.kind === "read" ? scope.threads.get(operand.variable) : undefined;
    scope.threads.set(variable, {
      system: forked?.system ?? this.systemOf(operand, scope),
      depth: loops.length,
      history: forked?.history,
      open: new Map(forked?.open),
    });
  }

  private loop(step: Step, scope: Scope, place: Place): void {
    const loops = [...place.loops, step];
    const items = step.kind === "each" && this.terms.evaluate(step.source, scope.variables);
    this.forget(step, scope, loops.length);
    if (items) scope.variables.set(step.variable, this.terms.itemOf(items, loops.length));
    const inner = { ...place, id: `${place.id}.*`, loops, appended: appendedIn(step) };
    this.block(blocksOf(step).flat(), scope, inner);
    this.forget(step, scope, place.loops.length);
  }

  private branch(step: Step, scope: Scope, place: Place): void {
    const { variables } = scope;
    const tested = operandsOf(step).map((operand) => this.terms.evaluate(operand, variables));
    const before = stepsInside(step)
      .flatMap(writtenBy)
      .map((variable) => [variable, variables.get(variable) ?? this.terms.of("unset")] as const);
    const choice = {};
    const ends = blocksOf(step).map((block, index) => {
      for (const [variable, term] of before) variables.set(variable, term);
      this.block(block, scope, { ...place, branches: new Map(place.branches).set(choice, index) });
      return before.map(([variable]) => variables.get(variable));
    });
    for (const [index, [variable]] of before.entries())
      variables.set(variable, this.terms.of("choice", [...tested, ...ends.map((end) => end[index])]));
  }

  /** Gives new values to all that the step can change. */
  private forget(step: Step, { variables, threads }: Scope, depth: number): void {
    for (const each of [step, ...stepsInside(step)]) {
      for (const variable of writtenBy(each)) variables.set(variable, this.terms.fresh(depth));
      const thread = each.kind === "model" && threadOf(each, threads);
      if (thread) thread.history = this.terms.fresh(depth);
    }
  }

  private call(step: CallStep, scope: Scope, place: Place): void {
    const evaluate = (value: Expression | undefined): Term | undefined =>
      value && this.terms.evaluate(value, scope.variables);
    const argument = (name: string): Term | undefined =>
      evaluate(step.arguments.find((each) => each.name === name)?.value) ??
      (step.spread && this.terms.field(evaluate(step.spread), name));
    // The modules that a computed path chooses from would have the same step ids.
    const [module, ...others] = new Set(step.modules.values());
    if (module && others.length === 0)
      this.enter(module, [...scope.callers, scope.workflow], scope.settings.inside(module), place, argument);
  }

  private ask(step: ModelStep, scope: Scope, place: Place): void {
    const thread = threadOf(step, scope.threads);
    const [tools, format] = this.settingsOf(step, scope);
    const history = thread?.history ?? (step.messages && this.terms.evaluate(step.messages, scope.variables));
    const pieces = [
      tools,
      format,
      ...(thread?.system ?? this.systemOf(step.system, scope)),
      ...this.examplesOf(step),
      ...(history ? [{ term: history, section: "attachments", end: [0, 0], isLong: true } as const] : []),
      ...this.attachmentsOf(step, scope),
      ...this.piecesOf(step.instruction, "instruction", scope),
    ];
    const request: SymbolicRequest = { ...place, step, pieces };
    this.requests.push(request);
    if (!thread) return;

    const settings = this.terms.of("settings", [tools.term, format.term]);
    const open = obtain(thread.open, settings, () => []);
    for (const earlier of open) if (!areExclusive(earlier, request)) earlier.continuedBy = "step";
    thread.open.set(settings, [...open.filter(({ continuedBy }) => continuedBy !== "step"), request]);
    request.continuedBy = place.loops.length - Math.max(thread.depth, settings.depth) || undefined;
    thread.history = this.terms.fresh(place.loops.length);
  }

  /** The model with its tools, and then the reply's type, which providers put before the system prompt. */
  private settingsOf(step: ModelStep, { settings, variables }: Scope): [tools: Piece, format: Piece] {
    const kwargs = [settings.expression("modelKwargs"), step.config.get("modelKwargs")];
    const given = [settings.modelOf(step), settings.expression("apiBase"), ...kwargs.flatMap(promptFieldsIn)];
    const names = settings.toolsOf(step);
    const modules = settings.submodulesOf(step).map(({ file }) => file.path);
    const hidden = toolArgumentsOf(step).map(({ tool, argument }) => [tool.name, argument.name]);
    const hasTools = names?.length !== 0;
    const term = this.terms.of(
      JSON.stringify([names?.toSorted(), modules, hidden]),
      given.map((value) => value && this.terms.evaluate(value, variables)),
    );
    const format = this.terms.of(`format ${step.output && !hasTools ? showType(step.output.type) : ""}`);
    return [
      { term, section: "tools", isLong: hasTools },
      { term: format, section: "tools" },
    ];
  }

  private systemOf(prompt: Expression | undefined, scope: Scope): readonly Piece[] {
    const kept = prompt?.kind === "read" ? scope.prompts.get(prompt.variable) : undefined;
    if (prompt) return kept ?? this.piecesOf(prompt, "system", scope);
    const { name, goal } = scope.workflow;
    return [
      {
        term: this.terms.of(`system ${name}`, [this.terms.evaluate(goal, scope.variables)]),
        section: "system",
      },
    ];
  }

  private examplesOf(step: ModelStep): Piece[] {
    const { examples, instruction } = step;
    if (examples.length === 0) return [];
    const written = [instruction, ...examples].map(({ span }) => textOf(span)).join("\n");
    return [
      {
        term: this.terms.of(
          `examples ${written}${exampleFilesOf(step)
            .map(({ value }) => value.digest)
            .join()}`,
        ),
        section: "examples",
        end: [examples.length, 0],
        isLong: true,
      },
    ];
  }

  /** A list before the last item counts as one file, which ends the prefix early. */
  private attachmentsOf({ attach }: ModelStep, { variables }: Scope): Piece[] {
    const terms = attach.map((value) => this.terms.evaluate(value, variables));
    return terms.map((term, index) => ({
      term,
      value: attach[index],
      isFile: true,
      ...(index === terms.length - 1
        ? { section: "instruction", end: [0, 0] }
        : { section: "attachments", end: [index + 1, 0] }),
    }));
  }

  private piecesOf(prompt: Expression, section: Piece["section"], { variables }: Scope): Piece[] {
    const parts = promptPartsOf(prompt);
    const pieces: Piece[] = [];
    let [values, characters] = [0, 0];
    // A prompt with no written text is emitted as one value.
    for (const part of parts.some((each) => typeof each === "string" || sectionOf(each)) ? parts : [prompt]) {
      if (typeof part === "string") {
        for (const text of part.split(/(?<=\n)/).filter(Boolean)) {
          characters += text.length;
          pieces.push({ term: this.terms.of(`string ${text}`), section, end: [values, characters], text });
        }
      } else {
        [values, characters] = [values + 1, 0];
        // A quotation is told from the bare value by the tag before it.
        const value = unquoted(part);
        pieces.push({ term: this.terms.evaluate(value, variables), section, end: [values, 0], value });
      }
    }
    return [...pieces, { term: this.terms.of(`end of ${section}`), section }];
  }
}

function threadOf({ conversation }: ModelStep, threads: Scope["threads"]): Thread | undefined {
  return conversation?.kind === "read" ? threads.get(conversation.variable) : undefined;
}

function promptFieldsIn(kwargs: Expression | undefined): Expression[] {
  if (kwargs?.kind !== "map") return kwargs ? [kwargs] : [];
  return kwargs.entries.flatMap(({ key, value }) =>
    key.kind === "literal" && !PROMPT_FIELD.test(String(key.value)) ? [] : [key, value],
  );
}
