import type { Response, Template } from "../../../3-ir/chatbot/index.js";
import type { Scope } from "../scope.js";
import { isNegated } from "../sentences.js";
import { lowerReply, lowerTemplate } from "../template.js";
import { reportUnclear, type Directive } from "./directives.js";
import { isOnlyAHandOver } from "./wording.js";

/** The one reply that does what all the directives ask. */
export function replyTo(scope: Scope, directives: readonly Directive[]): Response | undefined {
  const responses = directives.map((directive) => responseTo(scope, directive));
  const handOver = directives.find((_, index) => responses[index]?.kind === "agent");
  if (handOver && (directives.length > 1 || !isOnlyAHandOver(handOver.words))) {
    reportUnclear(
      scope,
      handOver.source,
      "a reply comes from an agent or from the policy, and not from both",
      "`agent`",
    );
    return undefined;
  }
  if (responses.length < 2) return responses[0];
  const isSpelledOut = responses.every(({ kind }) => kind === "say");
  const parts = responses.flatMap((response, index): Template => {
    const space = index === 0 ? [] : [" "];
    if (response.kind === "agent") return [];
    if (response.kind === "write") return [...space, ...response.instruction];
    return [...space, ...(isSpelledOut ? response.text : ['Say: "', ...response.text, '"'])];
  });
  const joined = parts.reduce<Template>((done, part) => {
    const last = done.at(-1);
    return typeof last === "string" && typeof part === "string"
      ? [...done.slice(0, -1), last + part]
      : [...done, part];
  }, []);
  return isSpelledOut ? { kind: "say", text: joined } : { kind: "write", instruction: joined };
}

/** What a directive has the bot say: its own text, an agent that it names, or else what a model makes of it. */
function responseTo(scope: Scope, { source, text, words }: Directive): Response {
  if (text) return { kind: "say", text: lowerReply(scope, text) };
  const [, name = ""] =
    /\b(?:call|use|run|(?:over|off|go|switch|transfer|escalate|route|redirect)(?: the \w+| them)? to) (?:the )?["'`“]?([\w-]+)/i.exec(
      source.text,
    ) ?? [];
  const isNamed = scope.directory.agents.has(name) && (name.includes("_") || /\bagent\b|"/i.test(words));
  if (isNamed && !isNegated(source.text, source.text.indexOf(name)))
    return { kind: "agent", name, span: source.spanOf(0, source.text.length) };
  return { kind: "write", instruction: lowerTemplate(scope, source) };
}
