/** The checks that workflow tests and chatbot tests share. */

import type { Fields } from "../../compiler/1-parse/fields.js";
import type { Span } from "../../compiler/1-parse/source.js";
import { entriesIn, type YamlNode } from "../../compiler/1-parse/yaml.js";
import type { Report } from "../../compiler/diagnostics/diagnostic.js";
import { textOf, type ModelRequest, type ToolRequest, type Value } from "../../runtime/core/index.js";
import { describeMismatch, isOperatorMap, readMatcher, readPartMatcher, type Matcher } from "./matcher.js";
import { bySelector, isKnown, type Reading } from "./reading.js";
import type { CALLS, EXPECT } from "./schema.js";
import type { Visit } from "./selector.js";

/** The calls that were made, in the program's order. */
export interface Calls {
  readonly requests: readonly { visit: Visit; prompt: string; request: ModelRequest }[];
  readonly toolCalls: readonly ToolRequest[];
  /** The calls that `allow` refused. */
  readonly refused: readonly ToolRequest[];
  /** The questions that asked a person to approve a call. */
  readonly approvals: readonly string[];
}

export interface Failure {
  readonly span: Span;
  readonly message: string;
  readonly help?: string;
  /** The place in the program that it is about. */
  readonly cause?: Span;
}

export type Check<Seen> = (seen: Seen) => Failure[];

const REQUEST_FIELDS = ["model", "system", "tools", "messages", "attached"] as const;

/** The checks of what the model and the tools were asked. */
export function readCallChecks(
  reading: Reading,
  fields: Pick<Fields<typeof EXPECT>, keyof typeof CALLS>,
): Check<Calls>[] {
  const { approvals } = fields;
  return [
    ...eachRun(reading, fields.prompts, "prompt", readPartMatcher, ({ prompt }) => prompt),
    ...eachRun(reading, fields.requests, "request", readRequestMatcher, ({ request }) => viewOf(request)),
    ...byTool(reading, fields.tool_calls, "calls", ({ toolCalls }) => toolCalls),
    ...byTool(reading, fields.refused, "refused calls", ({ refused }) => refused),
    approvals && countsCalls(approvals)
      ? expecting(reading, "The number of approvals asked for", approvals, (seen) => seen.approvals.length)
      : expecting(reading, "The list of approvals asked for", approvals, (seen) => seen.approvals),
    expecting(reading, "The number of model calls", fields.model_calls, (seen) => seen.requests.length),
  ];
}

function byTool(
  reading: Reading,
  given: YamlNode | undefined,
  noun: string,
  part: (seen: Calls) => readonly ToolRequest[],
): Check<Calls>[] {
  return entriesIn(given).map(({ key, node }) => {
    const [tool, isCount] = [reading.tool(key), countsCalls(node)];
    const subject = `The ${isCount ? "number" : "list"} of ${noun} of \`${tool}\``;
    return expecting<Calls>(reading, subject, node, (seen) => {
      const calls = part(seen)
        .filter(({ name }) => name === tool)
        .map((call) => call.arguments);
      return isCount ? calls.length : calls;
    });
  });
}

function countsCalls(node: YamlNode): boolean {
  return node.kind === "scalar" || entriesIn(node).some(({ key }) => /^at_(least|most)$/.test(key.text));
}

/** Checks the last request of each run of a step. It fails for a step that made none, so that it cannot pass vacuously. */
function eachRun(
  reading: Reading,
  node: YamlNode | undefined,
  noun: string,
  read: typeof readMatcher,
  part: (request: Calls["requests"][number]) => Value,
): Check<Calls>[] {
  return bySelector(reading, node).map(({ selector, node }) => {
    const matcher = read(node, reading.report);
    return ({ requests }) => {
      const picked = requests.filter(({ visit }) => selector.picks(visit));
      if (picked.length === 0)
        return [{ span: selector.span, message: `\`${selector.text}\` made no request of the model.` }];
      const lasts = new Map(picked.map((each) => [each.visit.id, each]));
      return [...lasts.values()]
        .flatMap((each) => failuresOf(`The ${noun} of ${nameOf(each.visit)}`, matcher, part(each)))
        .slice(0, 1);
    };
  });
}

/** Reports an unknown field, which would otherwise count as absent and match `null`. */
function readRequestMatcher(node: YamlNode, report: Report): Matcher {
  for (const { key } of isOperatorMap(node) ? [] : entriesIn(node))
    isKnown(key, REQUEST_FIELDS, "A request has no field", report);
  return readMatcher(node, report);
}

function viewOf({ model, messages, tools }: ModelRequest): Record<(typeof REQUEST_FIELDS)[number], Value> {
  const texts = (isSystem: boolean): string[] =>
    messages.filter(({ role }) => (role === "system") === isSystem).map(textOf);
  return {
    model,
    system: texts(true).join("\n\n"),
    tools: tools.map(({ name }) => name),
    messages: texts(false),
    attached: messages
      .flatMap((message) => (message.role === "user" ? message.parts : []))
      .flatMap((part) => (part.kind === "file" ? part.file.name : [])),
  };
}

/** Checks one part of what was observed, if the test has an expectation for it. `subject` starts the message. */
export function expecting<Seen>(
  { report }: Reading,
  subject: string,
  node: YamlNode | undefined,
  part: (seen: Seen) => Value | undefined,
  read: typeof readMatcher = readMatcher,
): Check<Seen> {
  const matcher = node && read(node, report);
  return (seen) => (matcher ? failuresOf(subject, matcher, part(seen)) : []);
}

function failuresOf(subject: string, matcher: Matcher, found: Value | undefined): Failure[] {
  const mismatch = matcher(found);
  return mismatch ? [{ span: mismatch.span, message: describeMismatch(subject, mismatch) }] : [];
}

/** A step's name, in the form of a selector. */
export function nameOf({ id, name, iterations }: Visit): string {
  if (name === undefined) return `\`${id}\``;
  return `\`${name}${iterations.length > 0 ? `@${iterations.join(".")}` : ""}\`${id === "" ? "" : ` (${id})`}`;
}
