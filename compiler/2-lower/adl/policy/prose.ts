/** Lowers a policy in prose to the same data as its map form. */

import { MAX_SECONDS } from "../../../1-parse/durations.js";
import { locate, type LocatedText } from "../../../1-parse/scalar-text.js";
import type { YamlScalar } from "../../../1-parse/yaml.js";
import type { Exit, Fallback, Response } from "../../../3-ir/chatbot/index.js";
import type { Alternative } from "../../../diagnostics/diagnostic.js";
import type { Scope } from "../scope.js";
import { lowerReply, lowerTemplate } from "../template.js";
import { REPHRASE } from "./defaults.js";
import { find, PolicyParser, type Match } from "./parser.js";

const MAX_LENGTH = 4000;
const MAX_REMINDERS = 20;
const MAP_KEYS = {
  fallback: "`say`, `write` or `agent`, and `limit` and `farewell`",
  exit: "`reminders`, `close_after`, `farewell`, `when` and `when_done`",
};

export function fallbackFromProse(scope: Scope, node: YamlScalar): Omit<Fallback, "span"> {
  const policy = new Policy(scope, node, "fallback");
  let response: Response | undefined;
  let limit: number | undefined;
  let farewell: Response | undefined;
  for (const sentence of policy.sentences) {
    const [reply, count, last] = (["reply", "count", "farewell"] as const).map((rule) =>
      find(sentence, rule),
    );
    if (limit !== undefined) policy.reject(sentence, "nothing can follow the end of the conversation");
    else if (reply && response) policy.reject(sentence, "it has two replies");
    else if (reply) response = policy.response(reply);
    if (count) [limit, farewell] = [policy.count(count, Infinity), last && policy.response(last)];
  }
  return { response: response ?? REPHRASE, limit, farewell };
}

export function exitFromProse(scope: Scope, node: YamlScalar): Omit<Exit, "span" | "onlyWhenIdle"> {
  const policy = new Policy(scope, node, "exit");
  const reminders: Exit["reminders"][number][] = [];
  const exit: { -readonly [Key in keyof Exit]?: Exit[Key] } = {};
  for (const sentence of policy.sentences) {
    const last = reminders.at(-1)?.after ?? 0;
    const [timer, interval, count] = (["timer", "interval", "count"] as const).map((rule) =>
      find(sentence, rule),
    );
    if (exit.closeAfter !== undefined)
      policy.reject(sentence, "nothing can follow the end of the conversation");
    else if (interval && count) {
      const [seconds, response] = [policy.seconds(interval), policy.response(sentence)];
      const times = policy.count(count, MAX_REMINDERS);
      if (last > 0) policy.reject(sentence, "a repeated reminder cannot follow another");
      for (let time = 1; time <= times; time += 1) reminders.push({ after: seconds * time, response });
      exit.closeAfter = seconds * (times + 1);
    } else if (timer) {
      const after = policy.seconds(timer) + (find(timer, "sinceLast") ? last : 0);
      if (after <= last) policy.reject(sentence, "each delay must be longer than the one before it");
      if (!find(sentence, "end")) reminders.push({ after, response: policy.response(sentence) });
      else [exit.closeAfter, exit.farewell] = [after, find(sentence, "say") && policy.response(sentence)];
    } else if (policy.parser.textOf(sentence).text.endsWith("?") && !exit.whenDone)
      exit.whenDone = policy.response(sentence);
    else policy.reject(sentence, "it does not say when this message is sent");
  }
  return { ...exit, reminders };
}

/** Reads values out of a parsed policy, and reports its first problem. */
class Policy {
  readonly parser: PolicyParser;
  readonly sentences: readonly Match[] = [];
  private isRejected = false;

  constructor(
    private readonly scope: Scope,
    private readonly node: YamlScalar,
    private readonly kind: keyof typeof MAP_KEYS,
  ) {
    const source = locate(node);
    // A name with no underscore, such as `order`, is an ordinary word too.
    this.parser = new PolicyParser(source, (name) => name.includes("_") && scope.directory.agents.has(name));
    const parsed = source.text.length > MAX_LENGTH ? undefined : this.parser.parse(kind);
    if (!parsed) this.report(source, "it is too long");
    else if (parsed.unknown) this.report(parsed.unknown, "this sentence has none of the supported forms");
    else this.sentences = parsed.sentences;
  }

  response(match: Match): Response {
    const { parser, scope } = this;
    const [say, message] = [find(match, "say"), find(match, "message")];
    const quoted = say && find(say, "quoted");
    if (quoted) return { kind: "say", text: lowerReply(scope, parser.insideQuotes(quoted)) };
    if (!message) return { kind: "write", instruction: lowerTemplate(scope, parser.textOf(match)) };
    const text = parser.textOf(message);
    if (!parser.isClearlyMessage(message)) this.warnOfMessage(text);
    return { kind: "say", text: lowerReply(scope, text) };
  }

  count(match: Match, max: number): number {
    const count = this.parser.numberAt(match);
    if (count > max) this.reject(match, `the count is above ${max}`);
    else if (!Number.isInteger(count) || count < 1) this.reject(match, "a count is a whole number from 1 up");
    return Math.min(count, max);
  }

  seconds(match: Match): number {
    const [amount, unit = match] = [find(match, "number"), find(match, "unit")];
    const letter = this.parser.textOf(unit).text.charAt(0).toLowerCase();
    const seconds = (amount ? this.parser.numberAt(amount) : 1) * ({ m: 60, h: 3600 }[letter] ?? 1);
    if (seconds <= 0 || seconds > MAX_SECONDS)
      this.reject(match, "a delay must be above zero, and at most a week");
    return seconds;
  }

  reject(match: Match, problem: string): void {
    this.report(this.parser.textOf(match), problem);
  }

  private warnOfMessage(message: LocatedText): void {
    const { node } = this;
    const { text } = message;
    const isWhole = this.kind === "fallback" && text === node.text && !node.style.startsWith("BLOCK");
    const asMap = (key: string): Alternative => ({
      title: `Put it under \`${key}\``,
      text: `{ ${key}: ${JSON.stringify(text)} }`,
    });
    this.scope.report(
      "policy-as-text",
      isWhole ? node.span : message.spanOf(0, text.length),
      "This is said to the user word for word.",
      {
        help: "If that is meant, put it under `say`. If it is an instruction for the model, put it under `write`.",
        alternatives: isWhole ? ["say", "write"].map(asMap) : [],
      },
    );
  }

  private report(where: LocatedText, problem: string): void {
    if (this.isRejected) return;
    this.isRejected = true;
    const span = where.spanOf(0, where.text.length);
    this.scope.report("policy-unclear", span, `This policy cannot be compiled: ${problem}.`, {
      help: `Write it as a map with ${MAP_KEYS[this.kind]}. Text under \`say\` is said word for word.`,
    });
  }
}
