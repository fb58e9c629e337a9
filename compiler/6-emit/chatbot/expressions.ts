import { obtain, type Scope } from "../../../runtime/core/index.js";
import type { Setting } from "../../../runtime/tools/custom/definitions.js";
import type { Template } from "../../3-ir/chatbot/index.js";
import { referenceOf, typeOfReference, type Arg, type Reference } from "../../3-ir/chatbot/references.js";
import { apply, literal, type Expression, type ExpressionOf } from "../../3-ir/expression.js";
import { isText } from "../../3-ir/types.js";
import { Typing } from "../../3-ir/typing.js";
import { atom, infix, lambda, member, string, type Code } from "../typescript/code.js";
import { emit } from "../typescript/expressions.js";
import { emitPrompt } from "../typescript/prompts.js";
import { emitRules } from "../typescript/steps/rules.js";
import type { ExpressionFile } from "../typescript/file.js";
import type { ChatbotFile } from "./file.js";

/** Emits the expressions of one function of a chatbot, and records what that function needs from its `Scope`. */
export class Expressions implements ExpressionFile {
  readonly typing = new Typing(({ variable }) => typeOfReference(referenceOf(variable)));
  readonly pathTyping = this.typing;
  readonly growing = new Set<never>();
  readonly run = atom("run");
  readonly helper: ExpressionFile["helper"];
  readonly runtime: ExpressionFile["runtime"];
  readonly identifiers: ExpressionFile["identifiers"];
  private readonly used = new Set<keyof Scope<never>>();

  constructor(
    protected readonly file: ChatbotFile,
    private readonly reader: "user" | "model" = "user",
  ) {
    this.helper = file.helper.bind(file);
    this.runtime = file.runtime.bind(file);
    this.identifiers = file.identifiers;
  }

  /** The parameter that takes the `Scope` apart, if the function uses any of it. */
  get scopeParameter(): string[] {
    return this.used.size > 0 ? [`{ ${[...this.used].toSorted().join(", ")} }`] : [];
  }

  template(parts: Template): Code {
    if (parts.every((part) => typeof part === "string")) return string(parts.join(""));
    const worded = parts.map((part) =>
      typeof part === "string" || this.reader === "model" || isText(this.typing.of(part))
        ? part
        : apply("inWords", [part], part.span),
    );
    return emit(this, { kind: "text", parts: worded, span: this.file.source.span });
  }

  arg({ owner, name, path }: Arg): Code {
    obtain(this.file.args, owner, () => new Set()).add(name);
    const whole = member(member(this.use("args"), owner), name);
    return path ? this.helper("argField", whole, ...path) : whole;
  }

  read({ variable }: ExpressionOf<"read">): Code {
    return variable.role === "bound"
      ? atom(this.identifiers.of(variable))
      : this.reference(referenceOf(variable));
  }

  writesJson(): boolean {
    return this.reader === "user";
  }

  valuesInJson(): Expression[] {
    return [];
  }

  uses(): boolean {
    return false;
  }

  isOptional(): boolean {
    return false;
  }

  protected reference(reference: Reference): Code {
    if (reference.kind === "arg") return this.arg(reference);
    if (reference.kind === "user-input") return this.use("message");
    if (reference.kind === "bot-reply") return this.use("reply");
    if (reference.kind === "verified-user") return this.use("user");
    throw new Error(`only a state can test ${reference.kind}`);
  }

  private use(name: keyof Scope<never>): Code {
    this.used.add(name);
    return atom(name);
  }
}

/** A `Text`, which the runtime fills in when it needs it. */
export function emitText(file: ChatbotFile, template: Template, reader: "user" | "model"): Code {
  const expressions = new Expressions(file, reader);
  return withScope(expressions, expressions.template(template));
}

/** An LLM agent's prompt, which keeps its parts. */
export function emitAgentPrompt(file: ChatbotFile, parts: Template): Code {
  const expressions = new Expressions(file, "model");
  return withScope(expressions, emitPrompt(expressions, { kind: "text", parts, span: file.source.span }));
}

/** A function of the `Scope`, so that each call is judged by the args as they are then. */
export function emitChatRules(file: ChatbotFile): Code | undefined {
  const expressions = new Expressions(file);
  const rules = emitRules(expressions, file, file.chatbot.rules, ({ argument: { value } }) =>
    value.kind === "read"
      ? infix(emit(expressions, value), "??", atom("undefined"))
      : emit(expressions, value),
  );
  const typed = (parameter: string): string =>
    `${parameter}: ${file.runtimeType("Scope")}<${file.args.size > 0 ? "Args" : "never"}>`;
  return rules && lambda(expressions.scopeParameter.map(typed), rules);
}

function withScope({ scopeParameter }: Expressions, text: Code): Code {
  return scopeParameter.length > 0 ? lambda(scopeParameter, text) : text;
}

/** Text with `${NAME}`s, inside a function of `run`. */
export function emitSetting(file: ChatbotFile, setting: Setting): Code {
  const { span } = file.source;
  const lower = (parts: Setting): Expression => {
    if (parts.every((part) => typeof part === "string")) return literal(parts.join(""), span);
    const lowered = parts.map((part): Template[number] =>
      typeof part === "string"
        ? part
        : { kind: "env", name: part.name, fallback: part.fallback && lower(part.fallback), span },
    );
    return { kind: "text", parts: lowered, span };
  };
  return emit(new Expressions(file), lower(setting));
}
