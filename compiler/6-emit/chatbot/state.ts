import type { Agent, Callee, Outcome } from "../../3-ir/chatbot/index.js";
import type { Reference } from "../../3-ir/chatbot/references.js";
import {
  atom,
  awaited,
  braces,
  method,
  object,
  PRECEDENCE,
  print,
  type Code,
  type Statement,
} from "../typescript/code.js";
import { emitText, Expressions } from "./expressions.js";
import type { ChatbotFile } from "./file.js";
import { nameFrom, tableKeys } from "./names.js";

export const FLOW = atom("flow");

/** The conditions of one agent that a model decides, each under its first words. */
export class ModelTests {
  readonly table = new Map<string, Code>();
  private readonly names = tableKeys();

  add(wanted: string, test: Code): string {
    const name = this.names.claim(wanted, print(test.doc));
    this.table.set(name, test);
    return name;
  }
}

/** One function of a script. It runs until it jumps, waits, calls an agent or ends. */
export class State extends Expressions {
  /** The names of the model's tests that it may ask. */
  readonly tests = new Set<string>();
  /** The counters that it may use, with their `tries`. */
  readonly limits = new Map<string, number>();
  /** The states that it may reach on the same message. */
  readonly successors = new Set<State>();
  private isAsync = false;

  constructor(
    file: ChatbotFile,
    private readonly agent: Agent,
    private readonly modelTests: ModelTests,
    readonly name: string,
    private readonly body: (state: State) => Statement[],
  ) {
    super(file);
  }

  emit(): Code {
    const statements = this.body(this);
    const [only] = statements.length === 1 ? statements : [];
    const head = `${this.isAsync ? "async " : ""}(${["flow", ...this.scopeParameter].join(", ")}) => `;
    return { doc: [head, only?.returned?.doc ?? braces(statements)], precedence: PRECEDENCE.arrow };
  }

  await(promise: Code): Code {
    this.isAsync = true;
    return awaited(promise);
  }

  outcome({ kind, name }: Callee, outcome: Outcome): Code {
    const callee = kind === "subflow" ? `${this.agent.name}.${name}` : name;
    return method(FLOW, outcome === "success" ? "succeeded" : "failed", callee);
  }

  protected override reference(reference: Reference): Code {
    switch (reference.kind) {
      case "click":
        return method(FLOW, "clicked", reference.button);
      case "outcome":
        return this.outcome(reference.callee, reference.outcome);
      case "intent":
        return this.ask(nameFrom(reference.examples.slice(0, 1)), object({ claims: reference.examples }));
      case "prose":
        return this.ask(
          nameFrom(reference.text),
          object({ prose: emitText(this.file, reference.text, "model") }),
        );
      case "arg":
      case "user-input":
      case "bot-reply":
      case "verified-user":
        return super.reference(reference);
    }
  }

  private ask(wanted: string, test: Code): Code {
    const name = this.modelTests.add(wanted, test);
    this.tests.add(name);
    return this.await(method(FLOW, "holds", name));
  }
}
