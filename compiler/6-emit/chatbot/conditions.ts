import { isDeclaredString } from "../../2-lower/adl/strings.js";
import type { Callee, Condition, Operand } from "../../3-ir/chatbot/index.js";
import {
  array,
  atom,
  awaited,
  call,
  infix,
  method,
  object,
  PRECEDENCE,
  prefix,
  print,
  string,
  type Code,
} from "../typescript/code.js";
import type { ChatbotFile } from "./file.js";
import { emitOperand, emitText, FLOW, tableKeys } from "./values.js";

const NAME_WORDS = 4;

/** The conditions of one agent. Those that a model decides go into a table, under their first words. */
export class Conditions {
  readonly tests = new Map<string, Code>();
  private readonly names = tableKeys();

  constructor(
    private readonly file: ChatbotFile,
    private readonly agent: string,
  ) {}

  /** The names of the tests that it uses are added to `used`. */
  emit(condition: Condition, used: Set<string>): Code {
    switch (condition.kind) {
      case "and":
      case "or": {
        const operator = condition.kind === "and" ? "&&" : "||";
        return infix(
          this.emit(condition.left, used),
          operator,
          this.emit(condition.right, used),
          PRECEDENCE[operator],
        );
      }
      case "not":
        return prefix("!", this.emit(condition.operand, used));
      case "compare":
        return this.compare(condition);
      case "match": {
        const { source, flags } = condition.pattern;
        const pattern = call(atom("new RegExp"), string(source), flags ? string(flags) : undefined);
        return this.file.helper("startsLike", pattern, emitOperand(condition.operand));
      }
      case "click":
        return method(FLOW, "clicked", string(condition.button));
      case "outcome":
        return this.outcome(condition.callee, condition.outcome === "success" ? "succeeded" : "failed");
      case "intent":
        return this.test(
          condition.examples[0] ?? "",
          object([["claims", array(condition.examples.map(string))]]),
          used,
        );
      case "prose":
        return this.test(
          condition.text.filter((part) => typeof part === "string").join(" "),
          object([["prose", emitText(condition.text)]]),
          used,
        );
    }
  }

  outcome({ kind, name }: Callee, which: "succeeded" | "failed"): Code {
    return method(FLOW, which, string(kind === "subflow" ? `${this.agent}.${name}` : name));
  }

  private compare({ operator, left, right }: Condition & { kind: "compare" }): Code {
    const [a, b] = [emitOperand(left), emitOperand(right)];
    const isText = [left, right].some((side) => isDeclaredString(this.file.chatbot, side));
    if (operator !== "==" && operator !== "!=")
      return infix(
        this.file.helper(isText ? "orderText" : "order", a, b),
        operator,
        atom("0"),
        PRECEDENCE.compare,
      );
    if (left.kind === "arg" && isNone(right)) return infix(a, `${operator}=`, b, PRECEDENCE.compare);
    const same = this.file.helper(isText ? "sameText" : "same", a, b);
    return operator === "==" ? same : prefix("!", same);
  }

  private test(wording: string, test: Code, used: Set<string>): Code {
    const words = wording
      .toLowerCase()
      .replace(/['’]/g, "")
      .match(/[\p{L}\p{N}]+/gu) ?? ["test"];
    const name = this.names.claim(words.slice(0, NAME_WORDS).join("_"), print(test.doc));
    this.tests.set(name, test);
    used.add(name);
    return awaited(method(FLOW, "holds", string(name)));
  }
}

function isNone(operand: Operand): boolean {
  return operand.kind === "literal" && operand.value === null;
}
