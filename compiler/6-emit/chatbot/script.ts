import { builders } from "prettier/doc";
import { FAILURE_REPORTS, lookUp, obtain } from "../../../runtime/core/index.js";
import type { Agent, Branch, Step, Steps, Template } from "../../3-ir/chatbot/index.js";
import { referenceIn, type Arg, type Reference } from "../../3-ir/chatbot/references.js";
import { branchesOf, readsOf } from "../../3-ir/chatbot/walk.js";
import { constantOf } from "../../3-ir/constant.js";
import type { Expression } from "../../3-ir/expression.js";
import { holds, isSubtype } from "../../3-ir/types.js";
import { isHandled, pastEnds, Places, type Place } from "../../4-analyze/chatbot/places.js";
import { reached } from "../../support/graphs.js";
import {
  ifChain,
  infix,
  method,
  nonEmpty,
  object,
  options,
  prefix,
  returning,
  statement,
  type Code,
  type Doc,
  type Property,
  type Statement,
} from "../typescript/code.js";
import { emit } from "../typescript/expressions.js";
import { Identifiers } from "../typescript/identifiers.js";
import type { ChatbotFile } from "./file.js";
import { labelling, originOf } from "./flows.js";
import { nameFrom, nameOfBranch, nameOfStep, tableKeys } from "./names.js";
import { emitOutline } from "./outline.js";
import { FLOW, ModelTests, State } from "./state.js";

/** `returns` marks a chain whose every branch returns. */
type Line = Statement & { readonly returns?: boolean };

/** Cuts an agent's steps into states. */
export function emitScript(file: ChatbotFile, agent: Agent & { steps: Steps }): Code {
  return new ScriptWriter(file, agent).write();
}

class ScriptWriter {
  private readonly places: Places;
  private readonly tests = new ModelTests();
  /** By the place that a state starts at, or by the step that it follows. */
  private readonly states = new Map<Place | Step, State>();
  private readonly stateNames = tableKeys();
  private readonly counterNames = new Identifiers();
  /** The states and counters that a stored conversation can refer to. */
  private readonly storedNames = new Map<Step | Branch, string>();

  constructor(
    private readonly file: ChatbotFile,
    private readonly agent: Agent & { steps: Steps },
  ) {
    this.places = new Places(agent);
  }

  write(): Code {
    this.stateAt(this.places.start, "start");
    // Emitting a state adds those that it leads to, so unreachable steps are left out.
    const states = Array.from(this.states.values(), (state): Property => [state.name, state.emit()]);
    const expects = Array.from(this.states.values(), (state): Property => [state.name, testsAhead(state)]);
    const limits = [...this.states].flatMap(([key, state]): Property[] =>
      "kind" in key && key.kind === "user"
        ? [[state.name, options(statesAhead(state).flatMap((each) => [...each.limits]))]]
        : [],
    );
    if (this.storedNames.size > 0)
      this.file.outlines.set(this.agent.name, emitOutline(this.agent, this.storedNames));
    return object({
      tests: options([...this.tests.table]),
      expects: options(expects),
      limits: options(limits),
      states: object(states),
    });
  }

  private stateFor(key: Place | Step, wanted: string, body: (state: State) => Line[]): State {
    const name = this.stateNames.claim(wanted, key);
    return obtain(this.states, key, () => new State(this.file, this.agent, this.tests, name, body));
  }

  private stateAt(place: Place, name: string): State {
    return this.stateFor(place, name, (state) => this.run(state, place, "state"));
  }

  /** A stored state must identify the step that waits or calls, so each such step is followed by a state of its own. */
  private stateAfter(step: Step, name: string, body: (state: State) => Line[]): State {
    const state = this.stateFor(step, `after_${name}`, body);
    this.storedNames.set(step, state.name);
    return state;
  }

  /** The statements from a place on. Those of a `branch` fall out of it at its end. */
  private run(state: State, start: Place, role: "state" | "rest" | "branch"): Line[] {
    const lines: Line[] = [];
    let question: Template | undefined;
    let place = start;
    for (; place.step && place.next; place = place.next) {
      const { step, next } = place;
      const isOwnLabel = role === "state" && place === start;
      if (step.kind === "label" && this.places.isEntered(step) && !isOwnLabel)
        return [...lines, this.jump(state, place)];
      if (step.kind === "bot") question = step.text;
      const mark = this.file.mark({ span: step.span, label: step.kind });
      const own = [
        ...this.probe(this.file.probes?.atChatStep?.(step)),
        ...this.step(state, step, place, next, question),
      ];
      lines.push(...own.map((line) => marked(mark, line)));
      if (returns(own)) return lines;
      // What follows a chain that is entered from elsewhere is a state, or it would have to be written twice.
      if (step.kind === "if" && this.places.isEntered(step) && next.step)
        return [...lines, this.jump(state, next)];
    }
    return role === "branch" ? lines : [...lines, this.jump(state, place)];
  }

  private step(state: State, step: Step, place: Place, next: Place, question: Template | undefined): Line[] {
    const labels = labelling(this.file.chatFlows, step);
    switch (step.kind) {
      case "label":
        return [];
      case "bot":
        return [...labels.flat(), statement(method(FLOW, "say", state.template(step.text)).doc)];
      case "set":
        return step.assignments.flatMap(({ target, source }, index) => [
          ...(labels[index] ?? []),
          assignment(state, target, source),
        ]);
      case "user": {
        const isLeading = this.places.takesMessage(place);
        const name = question ? nameFrom(question) : "user";
        const then = this.stateAfter(step, name, (after) => this.run(after, next, "rest"));
        if (isLeading) state.successors.add(then);
        return [returning(method(FLOW, isLeading ? "take" : "wait", then.name))];
      }
      case "next": {
        const { name } = step.target;
        const jump = this.jump(state, this.places.named.get(name) ?? next, name);
        return [
          step.tries === undefined ? jump : when(this.tries(state, step, nameOfStep(step), step.tries), jump),
        ];
      }
      case "return": {
        const outcome = step.outcome === "success" && !step.message ? undefined : step.outcome;
        return [
          ...labels.flat(),
          returning(method(FLOW, "end", outcome, step.message && state.template(step.message))),
        ];
      }
      case "call":
        return [...labels.flat(), this.call(state, step, next)];
      case "if":
        return [this.chain(state, step, place)];
    }
  }

  private call(state: State, step: Step & { kind: "call" }, next: Place): Statement {
    const { target } = step;
    const { name } = target;
    const args = options(step.args.map((arg) => [arg.name, emit(state, arg.source)]));
    const fail = returning(method(FLOW, "end", "error"));
    const called = target.kind === "function" ? this.file.chatbot.functions.get(name) : undefined;
    const settings =
      called &&
      options({
        readsFailure: this.readsFailureOf(name) || undefined,
        from: originOf(this.file.chatFlows, step),
      });
    const values = args ?? (settings && object([]));
    if (called && !(called.kind === "workflow" && called.longWait)) {
      const result = state.await(method(FLOW, "run", name, values, settings));
      return isHandled(target, next) ? statement(result.doc) : when(prefix("!", result), fail);
    }
    const then = this.stateAfter(step, target.name, (after) => [
      ...(isHandled(target, next) ? [] : [when(after.outcome(target, "error"), fail)]),
      ...this.run(after, next, "rest"),
    ]);
    if (called) return returning(method(FLOW, "start", name, then.name, values, settings));
    if (target.kind === "agent") return returning(method(FLOW, "call", name, then.name, args));
    const start = this.stateAt(this.places.named.get(target.name) ?? next, target.name);
    state.successors.add(start).add(then);
    return returning(method(FLOW, "subflow", name, start.name, then.name));
  }

  /** A tool's exit code or `error` is a failure of the call, unless the program reads it. */
  private readsFailureOf(name: string): boolean {
    const { agents, functions } = this.file.chatbot;
    const { fields = [], lists = [] } = lookUp(FAILURE_REPORTS, functions.get(name)?.spec.name ?? "") ?? {};
    const isFailure = (read: Reference): boolean =>
      read.kind === "arg" && read.owner === name && [...fields, ...lists].includes(read.name);
    return fields.length > 0 && [...agents.values()].flatMap(readsOf).some(isFailure);
  }

  private chain(state: State, step: Step & { kind: "if" }, { branches }: Place): Line {
    const bodies = branchesOf(step).map((body, index) => {
      const start = branches[index];
      return [
        ...this.probe(this.file.probes?.atChatBranch?.(step, body)),
        ...(start ? this.run(state, start, "branch") : []),
      ];
    });
    const tests = step.branches.map((branch, index): [Code, Statement[]] => {
      const { condition, tries } = branch;
      const test = emit(state, condition);
      const limited =
        tries === undefined
          ? test
          : infix(this.tries(state, branch, nameOfBranch(branch), tries), "&&", test);
      return [limited, bodies[index] ?? []];
    });
    return { ...ifChain(tests, bodies.at(-1) ?? []), returns: bodies.every(returns) };
  }

  private jump(state: State, to: Place, name?: string): Statement {
    const place = pastEnds(to);
    if (!place.step) return returning(method(FLOW, "end"));
    const target = this.stateAt(place, name ?? nameOfStep(place.step));
    state.successors.add(target);
    return returning(method(FLOW, "next", target.name));
  }

  private tries(state: State, owner: Step | Branch, wanted: string, limit: number): Code {
    const counter = this.counterNames.claim(wanted, owner);
    this.storedNames.set(owner, counter);
    state.limits.set(counter, limit);
    return method(FLOW, "tries", counter, limit);
  }

  private probe(number: number | undefined): Statement[] {
    return number === undefined ? [] : [statement(method(FLOW, "reached", number).doc)];
  }
}

/** A typed arg takes a value of another type only through a check. */
function assignment(state: State, target: Arg, source: Expression): Statement {
  const { owner, name, declared } = target;
  const given = referenceIn(source);
  const type = given?.kind === "arg" && !given.path ? given.declared : undefined;
  const value = constantOf(source);
  if (
    !declared ||
    value === null ||
    (value !== undefined && holds(declared, value)) ||
    (type && isSubtype(type, declared))
  )
    return statement(state.arg(target).doc, " = ", emit(state, source).doc);
  const reference = `${owner}.${name}`;
  return statement(
    (given?.kind === "user-input"
      ? method(FLOW, "setToMessage", reference)
      : method(FLOW, "set", reference, emit(state, source))
    ).doc,
  );
}

function returns(lines: readonly Line[]): boolean {
  const last = lines.at(-1);
  return last?.returns ?? last?.returned !== undefined;
}

function marked(mark: Doc, { doc, returned, ...rest }: Line): Line {
  return { ...rest, doc: [mark, doc], returned: returned && { ...returned, doc: [mark, returned.doc] } };
}

function when(test: Code, then: Statement): Statement {
  return { doc: builders.group(["if (", test.doc, ")", builders.indent([builders.line, then.doc])]) };
}

function statesAhead(start: State): State[] {
  return [...reached([start], ({ successors }) => successors)];
}

function testsAhead(start: State): Code | undefined {
  return nonEmpty([...new Set(statesAhead(start).flatMap(({ tests }) => [...tests]))]);
}
