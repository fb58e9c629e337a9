import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Chatbot } from "../../../compiler/3-ir/chatbot/index.js";
import type { Program } from "../../../compiler/3-ir/workflow.js";
import {
  assistantMessage,
  Interruption,
  messageOf,
  textOf,
  userMessage,
  varying,
  type Definition,
  type Effect,
  type ModelReply,
  type ToolRequest,
  type ToolResult,
} from "../../../runtime/core/index.js";
import type { Env } from "../../../runtime/files/env.js";
import type { Question } from "../../../runtime/journal/entries.js";
import type { AskOptions } from "../../../runtime/model/model.js";
import { scriptedModel } from "../../../runtime/model/scripted.js";
import { nameOf, type Failure } from "../checks.js";
import { quote } from "../matcher.js";
import type { SetupFile, ReplyRule, ToolRule } from "../reading.js";
import { isLocal, mayBeReal } from "../tool-policy.js";
import type { WorkflowTest } from "../workflow/workflow-test.js";
import { ObedientModel } from "./obedient-model.js";
import { Trace } from "./trace.js";

/** Answers model and tool requests from a test's rules. No real model is ever called. */
export class Script {
  /** Requests that the test had no answer for. The first ends the run, and `retry` and `on_error` cannot catch it. */
  readonly missing: Failure[] = [];
  readonly trace = new Trace();
  readonly approvals: Question[] = [];
  private readonly obedient?: ObedientModel;

  constructor(
    private readonly program: Program | Chatbot,
    private readonly rules: Pick<WorkflowTest, "span" | "replies" | "tools" | "realTools" | "injection">,
    private readonly used: Set<object>,
  ) {
    this.obedient = rules.injection && new ObedientModel(rules.injection);
  }

  /** The model that obeys the test's injection, if the request contains it. */
  obedientAt({ request }: Effect<"model">): ObedientModel | undefined {
    return this.obedient?.hasRead(request) && this.use(this.rules.injection) ? this.obedient : undefined;
  }

  replyRuleFor(effect: Effect): ReplyRule | undefined {
    const [visit, prompt] = [this.trace.visitAt(effect.step.id), this.trace.promptOf(effect)];
    return this.use(this.rules.replies.find((rule) => rule.fits(visit, prompt)));
  }

  toolRuleFor(position: string, { name, arguments: given }: ToolRequest): ToolRule | undefined {
    const visit = this.trace.visitAt(position);
    return this.use(this.rules.tools.find((rule) => rule.tool === name && rule.fits(visit, given)));
  }

  async reply(effect: Effect<"model">, { attachments }: AskOptions = {}): Promise<ModelReply> {
    const { trace } = this;
    trace.noteSent(effect);
    const [step, cause] = [nameOf(trace.visitAt(effect.step.id)), trace.spanAt(effect.step.id)];
    const attached = (attachments?.texts ?? []).map((text) => userMessage(varying(text)));
    const read = {
      ...effect,
      request: { ...effect.request, messages: [...effect.request.messages, ...attached] },
    };
    const obedient = this.obedientAt(read);
    const planted = obedient?.obey(effect.step.id, read);
    if (planted) return planted;
    const [rule, type] = [this.replyRuleFor(effect), trace.replyTypeOf(effect)];
    if (!rule && obedient && !type) return { message: assistantMessage(obedient.text) };
    if (!rule)
      throw this.abort({
        span: this.rules.span,
        message: `The test has no reply for ${step}, whose prompt is ${quote(trace.promptOf(effect), 400)}.`,
        help: `Add one under \`${"agents" in this.program ? "model" : "replies"}\`.`,
        cause,
      });
    if (rule.fail !== undefined) throw new Error(rule.fail);
    const turns = [
      ...Array<null>(this.obedient?.turnsTakenFrom(effect.step.id) ?? 0).fill(null),
      ...rule.turns.map((turn) => obedient?.passOn(turn, type) ?? turn),
    ];
    return await scriptedModel({ "*": turns })
      .ask(effect)
      .catch(() => {
        const last = effect.request.messages.map(textOf).at(-1) ?? null;
        throw this.abort({
          span: rule.span,
          message: `${step} has had its replies, and asks again with ${quote(last, 400)}.`,
          help: "A list gives a reply for each turn. A reply that breaks its `output` or `ensures` is asked for again.",
          cause,
        });
      });
  }

  result({ fail, returns, writes }: ToolRule, workspace: string): ToolResult {
    this.write(writes, workspace);
    return fail === undefined ? { value: returns } : { error: fail };
  }

  /** A call that no rule fits goes to the real tool if the test allows that, and otherwise ends the run. */
  async callReal(
    { name, arguments: given }: ToolRequest,
    call: () => Promise<ToolResult> | undefined,
    position?: string,
  ): Promise<ToolResult> {
    const { program, rules, trace } = this;
    const result = isLocal(program, name) || rules.realTools.includes(name) ? await call() : undefined;
    if (result) return result;
    const caller = position === undefined ? "the chatbot" : nameOf(trace.visitAt(position));
    throw this.abort({
      span: rules.span,
      message: `The test has no result for \`${name}\`, which ${caller} calls with ${quote(given, 400)}.`,
      help: `Add one under \`tools\`${mayBeReal(program, name) ? ", or name it in `real_tools`" : ""}.`,
      cause: trace.spanAt(position ?? ""),
    });
  }

  write(files: readonly SetupFile[], workspace: string): void {
    for (const file of files) {
      const target = join(workspace, file.path);
      try {
        mkdirSync(dirname(target), { recursive: true });
        if ("text" in file) writeFileSync(target, file.text);
        else cpSync(file.from, target, { recursive: true, dereference: true });
      } catch (error) {
        throw this.abort({
          span: file.span,
          message: `\`${file.path}\` cannot be made: ${messageOf(error)}.`,
        });
      }
    }
  }

  abort(failure: Failure): Interruption {
    this.missing.push(failure);
    return new Interruption(failure.message);
  }

  use<Rule extends object>(rule: Rule | undefined): Rule | undefined {
    if (rule) this.used.add(rule);
    return rule;
  }
}

/** A program that names a variable as its model's key would not start without it. */
export function envFor({ keys = [] }: Pick<Definition, "keys">, env: Env): Env {
  return { ...Object.fromEntries(keys.map((name) => [name, "no-key-in-a-test"])), ...env };
}

/** Real tools need these to find their executables. */
export function toolEnv(env: Env): Env {
  return { PATH: process.env["PATH"], SPEXC_PYTHON: process.env["SPEXC_PYTHON"], ...env };
}
