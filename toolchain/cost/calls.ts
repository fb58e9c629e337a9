/** Walks a program to find how often each model step runs and how large its requests are, as formulas. */

import { isMap, numberIn, obtain, show, type ToolSpec, type Value } from "../../runtime/core/index.js";
import type { Env } from "../../runtime/files/env.js";
import { fieldsOf } from "../../runtime/model/kwargs.js";
import { PAID_TOOLS } from "../../runtime/tools/paid.js";
import { constantOf } from "../../compiler/3-ir/constant.js";
import type { Expression, Variable } from "../../compiler/3-ir/expression.js";
import type { Block, CallStep, EachStep, ModelStep, Step, WhileStep } from "../../compiler/3-ir/step.js";
import {
  blocksOf,
  hasControl,
  isLoop,
  jumpsOutOf,
  modulesOf,
  reachable,
  savedBy,
  stepsIn,
  writtenIn,
} from "../../compiler/3-ir/walk.js";
import type { Workflow } from "../../compiler/3-ir/workflow.js";
import { termsOf, valueOf } from "../../compiler/4-analyze/cost/polynomial.js";
import { Visit } from "../../compiler/4-analyze/cost/visits.js";
import type { Analysis } from "../../compiler/4-analyze/index.js";
import { isShort, sharedPrefixes, type SharedPrefix } from "../../compiler/5-optimize/cache/plan.js";
import { requestsOf, type SymbolicRequest } from "../../compiler/5-optimize/cache/requests.js";
import { reached } from "../../compiler/support/graphs.js";
import { nameOf } from "../preview/locate.js";
import { Formula } from "./formula.js";
import { isAsked, sizeOf } from "./pieces.js";
import { Scope, sizesOfInput, type Held } from "./scope.js";
import { ASSUMED, type Unknowns } from "./unknowns.js";

/** Modules that call each other can multiply the steps without bound. */
const MAX_STEPS = 20_000;

/** A model step, for one chain of callers. Sizes are in tokens. */
export interface Call {
  readonly id: string;
  /** Its name, or else the variable that it sets, or else its id. */
  readonly label: string;
  readonly request: SymbolicRequest;
  /** Absent if only a run can tell. */
  readonly model?: string;
  readonly apiBase?: string;
  readonly fields: Readonly<Record<string, Value>>;
  /** How often the step runs. */
  readonly count: Formula;
  /** How often the program runs, and then the body of each loop around the step, from the outermost. */
  readonly loopCounts: readonly Formula[];
  /** The size of each piece of its first request. */
  readonly pieces: readonly Formula[];
  readonly prefixes: readonly SharedPrefix[];
  readonly history?: History;
  /** The requests after the first, and what each adds to the conversation. */
  readonly turns: Formula;
  readonly result: Formula;
  readonly reply: Formula;
  /** The output besides the reply. */
  readonly reasoning: Formula;
  /** Its first request is cached whole, since more will follow. */
  readonly expectsMore: boolean;
  readonly isBatched?: boolean;
}

/** The earlier turns of a `step`'s conversation. */
export interface History {
  /** Its mean size is the sum of these. A loop fills in its own once its whole body is known. */
  readonly parts: readonly { tokens: Formula }[];
  /** How many of the step's runs find it in the cache. */
  readonly continued: Formula;
  /** The end of it, which no request has sent yet. */
  readonly unsent: Formula;
}

interface Thread {
  /** How often it is begun. */
  readonly count: Formula;
  tokens: Formula;
  /** For each loop that is being walked, the mean of what its earlier iterations added. */
  earlier: readonly { tokens: Formula }[];
  last?: Call;
}

interface Place {
  readonly id: string;
  readonly count: Formula;
  readonly loopCounts: readonly Formula[];
  readonly visit: Visit;
  readonly callers: readonly Workflow[];
  readonly scope: Scope;
  readonly threads: Map<Variable, Thread>;
  readonly isBatched?: boolean;
}

export class CallFinder {
  readonly calls: Call[] = [];
  /** What the program may pay for that no call stands for. */
  readonly uncounted = new Set<string>();
  private readonly planned: ReadonlyMap<string, readonly [SymbolicRequest, SharedPrefix[]]>;
  private readonly unplanned = new Map<Workflow, SymbolicRequest[]>();
  private readonly callees = new Map<Workflow, Set<Workflow>>();
  private readonly names = new Set<string>();
  private steps = 0;

  constructor(
    private readonly analysis: Analysis,
    private readonly unknowns: Unknowns,
    private readonly env: Env,
    private readonly tools: readonly ToolSpec[],
  ) {
    this.planned = new Map([...sharedPrefixes(analysis)].map((entry) => [entry[0].id, entry]));
    const { entry } = analysis.program;
    const scope = new Scope(analysis, unknowns, env, "");
    for (const { variable, default: fallback } of entry.parameters) {
      const { name } = variable;
      const value = fallback && scope.valueOf(fallback);
      for (const [each, size] of value === undefined ? [] : sizesOfInput(name, value))
        unknowns.declare(each, size);
      scope.variables.set(variable, { tokens: unknowns.declare(`tokens(${name})`, ASSUMED.text), value });
    }
    const start = { id: "", count: Formula.ONE, loopCounts: [Formula.ONE], callers: [] };
    this.enter(Visit.ofEntry(analysis), scope, start);
  }

  /** A recursion is counted once, times the number of its calls. */
  private enter(visit: Visit, scope: Scope, from: Omit<Place, "visit" | "scope" | "threads">): void {
    const { workflow } = visit;
    if (from.callers.includes(workflow)) return;
    const callees = obtain(this.callees, workflow, () => reached(modulesIn(workflow), modulesIn));
    const beginsRecursion = callees.has(workflow) && !from.callers.some((caller) => callees.has(caller));
    const count = beginsRecursion
      ? from.count.times(this.unknowns.declare(`calls(${workflow.name})`, ASSUMED.recursiveCalls))
      : from.count;
    const callers = [...from.callers, workflow];
    this.block(workflow.body, { ...from, count, callers, visit, scope, threads: new Map() });
  }

  private block(block: Block, start: Place): void {
    let place = start;
    for (const step of reachable(block)) {
      if ((this.steps += 1) > MAX_STEPS) return void this.uncounted.add(`steps past the first ${MAX_STEPS}`);
      const id = [place.id, step.id].filter(Boolean).join(".");
      const held = this.step(step, place, id);
      const { variables } = place.scope;
      for (const variable of [...(savedBy(step)?.variables ?? []), ...(step.previous ? [step.previous] : [])])
        if (held) variables.set(variable, held);
        else variables.delete(variable);
      if (hasControl(step, "branch") && jumpsOutOf([step]).some((jump) => jump.kind !== "yield"))
        place = { ...place, count: place.count.times(this.unknowns.declareMinor(`share(after ${id})`, 1)) };
    }
  }

  /** Returns the step's result, where its size follows from others. */
  private step(step: Step, place: Place, id: string): Held | undefined {
    if (step.kind === "model") return { tokens: this.ask(step, { ...place, id }) };
    if (step.kind === "assign") return this.assign(step.target.variables[0], step.value, place);
    if (step.kind === "tool") this.notePaid([step.tool.name]);
    else if (step.kind === "call") this.call(step, { ...place, id });
    else if (isLoop(step)) return this.loop(step, { ...place, id });
    else if (hasControl(step, "branch", "catch")) this.branch(step, place, id);
    else for (const block of blocksOf(step)) this.block(block, place);
    return undefined;
  }

  private assign(variable: Variable | undefined, value: Expression, place: Place): Held | undefined {
    if (variable?.role !== "conversation") return place.scope.heldIn(value, variable?.name);
    const [operand] = value.kind === "apply" ? value.operands : [];
    const forked = operand?.kind === "read" ? place.threads.get(operand.variable) : undefined;
    place.threads.set(variable, { count: place.count, tokens: Formula.ZERO, earlier: [], ...forked });
    return undefined;
  }

  /** Returns what it collects, if each iteration ends by yielding a value. */
  private loop(step: WhileStep | EachStep, place: Place): Held | undefined {
    const iterations = this.iterationsOf(step, place);
    const count = place.count.times(iterations);
    const body = blocksOf(step).flat();
    forget(body, place);
    if (step.kind === "each") place.scope.bindItem(step.variable, step.source, iterations);
    const isBatched = place.isBatched || (step.kind === "each" && step.isBatched);
    const inner = {
      ...place,
      id: `${place.id}.*`,
      isBatched,
      count,
      loopCounts: [...place.loopCounts, count],
    };
    this.repeat(body, inner, iterations, iterations.minus(1).times(0.5));
    const last = body.at(-1);
    const item = last?.kind === "yield" ? place.scope.variableIn(last.value) : undefined;
    forget(body, place);
    return item && { tokens: item.tokens.times(iterations) };
  }

  private iterationsOf(step: WhileStep | EachStep, { visit, scope, id }: Place): Formula {
    const bound = visit.iterationsOf(step);
    const most = Formula.sum(
      termsOf(bound ?? new Map()).map(([factor, names]) =>
        names.reduce(
          (product, name) => product.times(this.unknowns.declare(name, ASSUMED.items)),
          Formula.of(Number(factor)),
        ),
      ),
    );
    const limit = bound ? this.unknowns.at(most) : Infinity;
    if (step.kind === "while")
      return this.unknowns.declare(`iterations(${id})`, Math.min(limit, ASSUMED.items));
    const isExact = bound && (valueOf(bound) === undefined || constantOf(step.source) !== undefined);
    return isExact || step.source.kind === "list" ? most : scope.itemsOf(step.source, limit);
  }

  /** The branches are assumed to be equally likely, and no step to fail. */
  private branch(step: Step, place: Place, id: string): void {
    const blocks = blocksOf(step);
    const shareOf = (index: number): Formula => {
      if (step.kind === "try")
        return index === 0 ? Formula.ONE : this.unknowns.declare(`share(${id}.on_error)`, 0);
      if (step.kind !== "if")
        return this.unknowns.declare(`share(${id}.case ${index + 1})`, 1 / blocks.filter(isFilled).length);
      const assumed = step.whenFalse.some(isFail) ? 1 : step.whenTrue.some(isFail) ? 0 : 0.5;
      const taken = this.unknowns.declare(`share(${id}.then)`, assumed);
      return index === 0 ? taken : Formula.ONE.minus(taken);
    };
    for (const [index, block] of blocks.entries()) {
      if (!isFilled(block)) continue;
      const share = shareOf(index);
      this.repeat(block, { ...place, count: place.count.times(share) }, share, Formula.ZERO);
      forget(step.kind === "try" && index === 0 ? [] : block, place);
    }
  }

  /** Walks a block that runs so many `times`, on average after so many `earlier` runs of it. */
  private repeat(block: Block, place: Place, times: Formula, earlier: Formula): void {
    const open = [...place.threads.values()].map((thread) => ({
      thread,
      start: { ...thread },
      mean: { tokens: Formula.ZERO },
    }));
    for (const { thread, mean } of open) thread.earlier = [...thread.earlier, mean];
    this.block(block, place);
    for (const { thread, start, mean } of open) {
      const added = thread.tokens.minus(start.tokens);
      mean.tokens = added.times(earlier);
      thread.tokens = start.tokens.plus(added.times(times));
      thread.earlier = start.earlier;
    }
  }

  private call(step: ModelStep | CallStep, place: Place): void {
    const visits = place.visit.calleesOf(step);
    // A map whose fields are not known may replace any default.
    const spread =
      step.kind === "call" && step.spread ? place.scope.heldIn(step.spread).fields : new Map<string, Held>();
    for (const visit of visits) {
      const { name, parameters } = visit.workflow;
      const scope = new Scope(this.analysis, this.unknowns, this.env, `${name}: `);
      for (const { variable, default: fallback } of step.kind === "call" ? parameters : []) {
        const given = step.kind === "call" && step.arguments.find((each) => each.name === variable.name);
        if (given) scope.variables.set(variable, place.scope.heldIn(given.value, `${name}.${variable.name}`));
        else if (spread?.has(variable.name)) scope.variables.set(variable, spread.get(variable.name)!);
        else if (fallback && spread) scope.variables.set(variable, scope.heldIn(fallback));
      }
      const isCertain = step.kind === "call" && visits.length === 1;
      const id = isCertain ? place.id : `${place.id}.${name}`;
      const times = isCertain
        ? Formula.ONE
        : this.unknowns.declare(`calls(${id})`, step.kind === "call" ? 1 / visits.length : 1);
      this.enter(visit, scope, { ...place, id, count: place.count.times(times) });
    }
  }

  /** Returns the size of the reply. */
  private ask(step: ModelStep, place: Place): Formula {
    const { id, count, loopCounts, visit, scope, threads } = place;
    const [request, prefixes] = this.requestOf(step, place);
    const name = nameOf(step) ?? step.target?.variables.find(({ role }) => role === "named")?.name;
    const label = name === undefined ? id : this.names.has(name) ? `${name} ${id}` : name;
    this.names.add(label);
    const declare = (kind: string, assumed: number): Formula =>
      this.unknowns.declare(`${kind}(${label})`, assumed);

    const { settings } = visit;
    const text = (expression: Expression | undefined): string | undefined => {
      const value = expression && scope.valueOf(expression);
      return value === undefined ? undefined : show(value);
    };
    const fields = Object.fromEntries(
      [settings.expression("modelKwargs"), step.config.get("modelKwargs")]
        .map((kwargs) => kwargs && scope.valueOf(kwargs))
        .flatMap((kwargs) => (isMap(kwargs) ? Object.entries(kwargs) : [])),
    );
    const { cap } = fieldsOf({ fields });
    const typical = isShort(step.output?.type) ? ASSUMED.word : ASSUMED.reply;
    const reply = declare("reply", Math.min(typical, numberIn(cap ?? null) ?? Infinity));

    const names = settings.toolsOf(step);
    const { turns: most = Infinity } = visit.requestsOf(step);
    const hasNamedTools = names !== undefined || step.submodules.length > 0;
    const usual = hasNamedTools ? ASSUMED.turns : step.output ? 1 : 0;
    const thread = step.conversation?.kind === "read" ? threads.get(step.conversation.variable) : undefined;
    const sizing = { visit, scope, tools: this.tools, unknowns: this.unknowns };
    const call: Call = {
      id,
      label,
      request,
      model: text(settings.modelOf(step)),
      apiBase: text(settings.expression("apiBase")),
      fields,
      count,
      loopCounts,
      pieces: request.pieces.map((piece) => sizeOf(piece, request, sizing)),
      isBatched: place.isBatched,
      prefixes,
      history: thread && historyOf(thread, request, count, reply),
      turns: most === 0 ? Formula.ZERO : declare("turns", Math.min(most, usual)),
      result: most === 0 ? Formula.ZERO : declare("result", ASSUMED.result),
      reply,
      reasoning: this.unknowns.declareMinor(`reasoning(${label})`, 0),
      expectsMore:
        request.continuedBy !== undefined || (most > 0 && (hasNamedTools || step.output !== undefined)),
    };
    this.calls.push(call);
    if (thread) {
      const asked = call.pieces.filter((_, index) => isAsked(request.pieces[index]!));
      thread.tokens = Formula.sum([thread.tokens, ...asked, call.turns.times(call.result), reply]);
      thread.last = call;
    }
    this.notePaid(names ?? []);
    this.call(step, place);
    return reply;
  }

  /** The cache plan leaves out a module that a model or a computed path chooses. */
  private requestOf(step: ModelStep, { id, visit }: Place): readonly [SymbolicRequest, SharedPrefix[]] {
    const planned = this.planned.get(id);
    if (planned?.[0].step === step) return planned;
    const { workflow: entry } = visit;
    const requests = obtain(this.unplanned, entry, () => requestsOf({ ...this.analysis.program, entry }));
    const { pieces = [] } = requests.find((each) => each.step === step) ?? {};
    return [{ id, step, pieces, loops: [], branches: new Map() }, []];
  }

  private notePaid(tools: readonly string[]): void {
    for (const name of tools) if (Object.hasOwn(PAID_TOOLS, name)) this.uncounted.add(`the tool ${name}`);
  }
}

/** A conversation is read from the cache only by a step with the same model, tools and type of reply. */
function historyOf(thread: Thread, request: SymbolicRequest, count: Formula, reply: Formula): History {
  const { tokens, earlier, last } = thread;
  const isAlike =
    last?.request.continuedBy !== undefined &&
    [0, 1].every((index) => last.request.pieces[index]?.term === request.pieces[index]?.term);
  const isRepeated = request.continuedBy !== undefined && request.loops.length > 0 && earlier.length > 0;
  return {
    parts: [{ tokens }, ...earlier],
    continued: isAlike ? count : isRepeated ? count.minus(thread.count) : Formula.ZERO,
    unsent: isAlike ? last.reply : reply,
  };
}

function forget(block: Block, { scope }: Place): void {
  for (const variable of writtenIn(block)) scope.variables.delete(variable);
}

function modulesIn({ body }: Workflow): Workflow[] {
  return stepsIn(body).flatMap((step) => modulesOf(step).map(({ module }) => module));
}

const isFilled = (block: Block): boolean => block.some((step) => !step.isImplicit);
const isFail = (step: Step): boolean => hasControl(step, "fail");
