import { builders } from "prettier/doc";
import { FAILURE_REPORTS, lookUp } from "../../../runtime/core/index.js";
import type { Agent, Branch, Step, Steps } from "../../3-ir/chatbot/index.js";
import { branchesOf, readsOf, subflowsOf } from "../../3-ir/chatbot/walk.js";
import { isHandled, pastEnds, Places, type Place } from "../../4-analyze/chatbot/places.js";
import { digestOf } from "../../support/digest.js";
import { reached } from "../../support/graphs.js";
import {
  array,
  atom,
  awaited,
  braces,
  infix,
  method,
  object,
  options,
  PRECEDENCE,
  prefix,
  returning,
  statement,
  string,
  type Code,
  type Doc,
  type Statement,
} from "../typescript/code.js";
import { Identifiers } from "../typescript/identifiers.js";
import { Conditions } from "./conditions.js";
import type { ChatbotFile } from "./file.js";
import { emitLayout } from "./layout.js";
import { emitOperand, emitTemplate, FLOW, keyOf, tableKeys } from "./values.js";

/** One function of the script. It runs until it jumps, waits, calls an agent or ends. */
interface State {
  readonly name: string;
  readonly write: (state: State) => Statement[];
  /** The model's tests that it may ask, and the states that it may reach on the same message. */
  readonly tests: Set<string>;
  readonly successors: Set<State>;
  isAsync: boolean;
}

/** Cuts an agent's steps into states. */
export function emitScript(file: ChatbotFile, agent: Agent & { steps: Steps }): Code {
  const [steps, subflows] = [agent.steps, subflowsOf(agent)];
  const writer = new ScriptWriter(file, agent.name, new Places(agent));
  const states = writer.writeAll();
  const expects = states.map(([state]) => [state.name, testsAhead(state)] as const);
  return object([
    [
      "shape",
      string(
        digestOf(JSON.stringify([shapeOf(steps), subflows.map((each) => [each.name, shapeOf(each.steps)])])),
      ),
    ],
    ["tests", options([...writer.conditions.tests])],
    [
      "expects",
      options(
        expects.map(([name, tests]) => [name, tests.length > 0 ? array(tests.map(string)) : undefined]),
      ),
    ],
    ["states", object(states.map(([state, body]) => [state.name, functionOf(state, body)]))],
    // It is long and means little to a reader, so it follows the code.
    ["layout", emitLayout(agent, writer.stops, writer.counted)],
  ]);
}

class ScriptWriter {
  readonly conditions: Conditions;
  /** The step that each state comes after, for the states in which a conversation can be stored. */
  readonly stops = new Map<string, Step>();
  readonly counted = new Map<string, Step | Branch>();
  private readonly states = new Map<unknown, State>();
  private readonly names = tableKeys();
  private readonly counters = new Identifiers();

  constructor(
    private readonly file: ChatbotFile,
    agent: string,
    private readonly places: Places,
  ) {
    this.conditions = new Conditions(file, agent);
  }

  /** Writing a state names those that it leads to, so steps that nothing reaches are left out. */
  writeAll(): [State, Statement[]][] {
    this.stateAt(this.places.start, "start");
    const written: [State, Statement[]][] = [];
    for (const state of this.states.values()) written.push([state, state.write(state)]);
    return written;
  }

  private stateFor(key: unknown, wanted: string, write: State["write"]): State {
    const known = this.states.get(key);
    if (known) return known;
    const state = {
      name: this.names.claim(wanted, key),
      write,
      tests: new Set<string>(),
      successors: new Set<State>(),
      isAsync: false,
    };
    this.states.set(key, state);
    return state;
  }

  private stateAt(from: Place, name?: string): State {
    const place = pastEnds(from);
    const wanted = name ?? (place.step?.kind === "label" ? place.step.name : place.path);
    return this.stateFor(place, wanted, (state) => this.run(state, place, "state"));
  }

  /** A stored state must tell which step the conversation stands at, so two steps that lead to one place get one each. */
  private stopAfter(step: Step, { path }: Place, next: State): State {
    const isTaken = (this.stops.get(next.name) ?? step) !== step;
    const stop = isTaken
      ? this.stateFor(step, `${path}_done`, ({ successors }) => {
          successors.add(next);
          return [returning(method(FLOW, "next", string(next.name)))];
        })
      : next;
    this.stops.set(stop.name, step);
    return stop;
  }

  /** The statements from a place on. Those of a `branch` fall out of it at its end. */
  private run(state: State, start: Place, role: "state" | "rest" | "branch"): Statement[] {
    const statements: Statement[] = [];
    let place = start;
    for (; place.step && place.next; place = place.next) {
      const { step, next } = place;
      const isOwnLabel = role === "state" && place === start;
      if (step.kind === "label" && this.places.isEntered(step) && !isOwnLabel)
        return [...statements, this.jump(state, place)];
      const mark = this.file.mark({ span: step.span, label: step.kind });
      const own = [
        ...this.probe(this.file.probes?.atChatStep?.(step)),
        ...this.step(state, step, place, next),
      ];
      statements.push(...own.map((each) => ({ ...each, doc: [mark, each.doc] })));
      if (own.at(-1)?.returned) return statements;
      // What follows a chain that is entered from elsewhere is a state, or it would have to be written twice.
      if (step.kind === "if" && this.places.isEntered(step) && next.step)
        return [...statements, this.jump(state, next)];
    }
    return role === "branch" ? statements : [...statements, this.jump(state, place)];
  }

  private step(state: State, step: Step, place: Place, next: Place): Statement[] {
    switch (step.kind) {
      case "label":
        return [];
      case "bot":
        return [statement(method(FLOW, "say", emitTemplate(step.text)).doc)];
      case "set":
        return step.assignments.map(({ target, source }) =>
          statement(method(FLOW, "set", keyOf(target), emitOperand(source)).doc),
        );
      case "user": {
        const isLeading = this.places.takesMessage(place);
        const then = this.stopAfter(step, place, this.stateAt(next));
        if (isLeading) state.successors.add(then);
        return [returning(method(FLOW, isLeading ? "take" : "wait", string(then.name)))];
      }
      case "next": {
        const { name } = step.target;
        const jump = this.jump(state, this.places.named.get(name) ?? next, name);
        return [step.tries === undefined ? jump : when(this.tries(place.path, step, step.tries), jump)];
      }
      case "return": {
        const isPlain = step.outcome === "success" && !step.message;
        return [
          returning(
            method(
              FLOW,
              "end",
              isPlain ? undefined : string(step.outcome),
              step.message && emitTemplate(step.message),
            ),
          ),
        ];
      }
      case "call":
        return [this.call(state, step, place, next)];
      case "if":
        return [this.chain(state, step, place)];
    }
  }

  private call(state: State, step: Step & { kind: "call" }, place: Place, next: Place): Statement {
    const { target } = step;
    const name = string(target.name);
    const args = options(step.args.map((arg) => [arg.name, emitOperand(arg.source)]));

    const giveUp = returning(method(FLOW, "end", string("error")));
    if (target.kind === "function") {
      state.isAsync = true;
      const result = awaited(method(FLOW, "run", name, ...this.withFailureRead(target.name, args)));
      return isHandled(target, next) ? statement(result.doc) : when(prefix("!", result), giveUp);
    }
    const rest = isHandled(target, next)
      ? this.stateAt(next)
      : this.stateFor(step, `${place.path}_done`, (after) => [
          when(this.conditions.outcome(target, "failed"), giveUp),
          ...this.run(after, next, "rest"),
        ]);
    const then = this.stopAfter(step, place, rest);
    if (target.kind === "agent") return returning(method(FLOW, "call", name, string(then.name), args));
    const start = this.stateAt(this.places.named.get(target.name) ?? next, target.name);
    state.successors.add(start).add(then);
    return returning(method(FLOW, "subflow", name, string(start.name), string(then.name)));
  }

  /** A tool's exit code or `error` is a failure of the call, unless the program reads it. */
  private withFailureRead(name: string, args: Code | undefined): (Code | undefined)[] {
    const { agents, functions } = this.file.chatbot;
    const { fields = [], lists = [] } = lookUp(FAILURE_REPORTS, functions.get(name)?.spec.name ?? "") ?? {};
    const isRead =
      fields.length > 0 &&
      [...agents.values()]
        .flatMap(readsOf)
        .some(
          (read) => read.kind === "arg" && read.owner === name && [...fields, ...lists].includes(read.name),
        );
    return isRead ? [args ?? object([]), object([["readsFailure", atom("true")]])] : [args];
  }

  private chain(state: State, step: Step & { kind: "if" }, { branches, path }: Place): Statement {
    const bodies = branchesOf(step).map((body, index) => {
      const start = branches[index];
      return [
        ...this.probe(this.file.probes?.atChatBranch?.(step, body)),
        ...(start ? this.run(state, start, "branch") : []),
      ];
    });
    const parts = step.branches.map((branch, index): Doc => {
      const { condition, tries } = branch;
      const test = this.conditions.emit(condition, state.tests);
      const limited =
        tries === undefined
          ? test
          : infix(this.tries(`${path}_${index + 1}`, branch, tries), "&&", test, PRECEDENCE["&&"]);
      return ["if (", limited.doc, ") ", braces(bodies[index] ?? [])];
    });
    const otherwise = bodies.at(-1) ?? [];
    const doc = builders.join(" else ", otherwise.length > 0 ? [...parts, braces(otherwise)] : parts);
    return { doc, returned: bodies.every((body) => body.at(-1)?.returned) ? FLOW : undefined };
  }

  private jump(state: State, to: Place, name?: string): Statement {
    if (!pastEnds(to).step) return returning(method(FLOW, "end"));
    const target = this.stateAt(to, name);
    state.successors.add(target);
    return returning(method(FLOW, "next", string(target.name)));
  }

  /** Paths alone would not keep counters apart, since a subflow may be called `step` or `ask_2`. */
  private tries(path: string, owner: Step | Branch, limit: number): Code {
    const counter = this.counters.claim(path, owner);
    this.counted.set(counter, owner);
    return method(FLOW, "tries", string(counter), atom(String(limit)));
  }

  private probe(number: number | undefined): Statement[] {
    return number === undefined ? [] : [statement(method(FLOW, "reached", atom(String(number))).doc)];
  }
}

function when(test: Code, then: Statement): Statement {
  return { doc: builders.group(["if (", test.doc, ")", builders.indent([builders.line, then.doc])]) };
}

function testsAhead(start: State): string[] {
  const ahead = reached([start], ({ successors }) => successors);
  return [...new Set([...ahead].flatMap(({ tests }) => [...tests]))];
}

function functionOf({ isAsync, tests }: State, body: readonly Statement[]): Code {
  const head = `${isAsync || tests.size > 0 ? "async " : ""}(flow) => `;
  return { doc: [head, braces(body)], precedence: PRECEDENCE.arrow };
}

/** All that gives a stored position its meaning. Texts and conditions may be reworded without changing it. */
function shapeOf(steps: Steps): unknown {
  return steps.map((step) => [
    step.kind,
    "target" in step ? step.target.name : "name" in step ? step.name : branchesOf(step).map(shapeOf),
  ]);
}
