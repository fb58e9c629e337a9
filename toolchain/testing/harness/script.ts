import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Span } from "../../../compiler/1-parse/source.js";
import {
  Interruption,
  messageOf,
  textOf,
  type Definition,
  type Effect,
  type ModelReply,
  type ToolRequest,
  type ToolResult,
} from "../../../runtime/core/index.js";
import type { Env } from "../../../runtime/files/env.js";
import { scriptedModel } from "../../../runtime/model/scripted.js";
import { nameOf, type Failure } from "../expectations.js";
import { quote } from "../matcher.js";
import type { GivenFile, ReplyRule, ToolRule } from "../reading.js";
import type { Visit } from "../selector.js";

/** Answers requests from a test's rules. It is all that stands behind a test's model, so nothing else can be asked. */
export class Script {
  readonly used = new Set<object>();
  /** What the test had no answer for. The first ends the run, and no `retry` or `on_error` sees it. */
  readonly gaps: Failure[] = [];

  constructor(
    private readonly span: Span,
    private readonly replies: readonly ReplyRule[],
    private readonly tools: readonly ToolRule[],
    /** Where the test gives replies. */
    private readonly key: string,
  ) {}

  replyRuleFor(visit: Visit, prompt: string): ReplyRule | undefined {
    return this.use(this.replies.find((rule) => rule.fits(visit, prompt)));
  }

  toolRuleFor(visit: Visit, request: ToolRequest): ToolRule | undefined {
    return this.use(
      this.tools.find((rule) => rule.tool === request.name && rule.fits(visit, request.arguments)),
    );
  }

  async reply(effect: Effect<"model">, visit: Visit, prompt: string, cause?: Span): Promise<ModelReply> {
    const rule = this.replyRuleFor(visit, prompt);
    if (!rule)
      throw this.gap({
        span: this.span,
        message: `The test has no reply for ${nameOf(visit)}, whose prompt is ${quote(prompt, 400)}.`,
        help: `Add one under \`${this.key}\`.`,
        cause,
      });
    if (rule.fail !== undefined) throw new Error(rule.fail);
    return await scriptedModel({ "*": rule.turns })
      .ask(effect)
      .catch(() => {
        const last = effect.request.messages.map(textOf).at(-1) ?? null;
        throw this.gap({
          span: rule.span,
          message: `${nameOf(visit)} has had its replies, and asks again with ${quote(last, 400)}.`,
          help: "A list gives a reply for each turn. A reply that breaks its `output` or `ensures` is asked for again.",
          cause,
        });
      });
  }

  result({ fail, returns, writes }: ToolRule, workspace: string): ToolResult {
    this.write(writes, workspace);
    return fail === undefined ? { value: returns } : { error: fail };
  }

  noResult(
    { name, arguments: given }: ToolRequest,
    caller: string,
    mayBeReal: boolean,
    cause?: Span,
  ): Interruption {
    return this.gap({
      span: this.span,
      message: `The test has no result for \`${name}\`, which ${caller} calls with ${quote(given, 400)}.`,
      help: `Add one under \`tools\`${mayBeReal ? ", or name it in `real_tools`" : ""}.`,
      cause,
    });
  }

  write(files: readonly GivenFile[], workspace: string): void {
    for (const file of files) {
      const target = join(workspace, file.path);
      try {
        mkdirSync(dirname(target), { recursive: true });
        if ("text" in file) writeFileSync(target, file.text);
        else cpSync(file.from, target, { recursive: true, dereference: true });
      } catch (error) {
        throw this.gap({ span: file.span, message: `\`${file.path}\` cannot be made: ${messageOf(error)}.` });
      }
    }
  }

  gap(failure: Failure): Interruption {
    this.gaps.push(failure);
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

/** Real tools have to find their programs. */
export function toolEnv(env: Env): Env {
  return { PATH: process.env["PATH"], SPEXC_PYTHON: process.env["SPEXC_PYTHON"], ...env };
}
