import { partOf, type LocatedText } from "../../../1-parse/scalar-text.js";
import type { Fallback } from "../../../3-ir/chatbot/index.js";
import type { Scope } from "../scope.js";
import { REPHRASE } from "./defaults.js";
import { directivesIn, reportUnclear, type Directive } from "./directives.js";
import { replyTo } from "./replies.js";

/** With either of these, the end is not meant to come at the first miss. */
const LATER = /\b(?:if|when|unless|after|until|otherwise|should (?:that|this|it|they)|next|again|still)\b/i;
const RETRY = /\b(?:rephrase|repeat|clarif\w+|again)\b/i;
const CONDITION = /\b(?:if|when|unless|otherwise)\b/i;
/** A condition that only says what a fallback is for. */
const MISS =
  /underst|unclear|recogni|\bmatch|\bfits?\b|\bno(?:ne| agent|body)|cannot|can['’]t|unable|unrelated|off.topic|scope|fall-?back/i;

export function fallbackFromProse(scope: Scope, source: LocatedText): Omit<Fallback, "span"> {
  const unclear = (where: LocatedText, problem: string): Omit<Fallback, "span"> => {
    reportUnclear(scope, where, problem, "`say`, `write` or `agent`, and `limit` and `farewell`");
    return { response: REPHRASE };
  };
  const directives = directivesIn(scope, source);
  if (!directives) return unclear(source, "it is too long");
  for (const { source: where, unread, delay } of directives) {
    if (unread !== undefined) return unclear(where, `it is not clear what \`${unread}\` counts`);
    if (delay !== undefined) return unclear(where, "a fallback answers at once, and only `exit` has delays");
  }
  const [counted, recounted] = directives.filter(({ count }) => count !== undefined);
  const ending = directives.find(({ ends }) => ends);
  if (recounted && recounted.count !== counted?.count) return unclear(recounted.source, "it has two counts");
  if (counted && !ending) return unclear(counted.source, "a count can only say when the conversation ends");
  if (ending && !counted && (LATER.test(ending.words) || directives.some(({ words }) => RETRY.test(words))))
    return unclear(ending.source, "it does not say after how many misses the conversation ends");

  const limit = ending && (counted ? limitOf(counted) : 1);
  if (counted && !(Number.isInteger(limit) && Number(limit) > 0))
    return unclear(counted.source, "the count is not a whole number from 1 up");
  // What is said from the count on is said at the limit, unless the count is of that very reply.
  const isLast = (each: Directive): boolean =>
    ending !== undefined &&
    directives.indexOf(each) >= directives.indexOf(counted && !isOfReplies(counted) ? counted : ending) &&
    !(each === counted && isOfReplies(each));
  const speaking = directives.filter(
    (each) => each.speaks || (!each.ends && !each.stays && each.count === undefined),
  );
  const ordinary = speaking.filter((each) => !isLast(each)).map(beforeItsCount);
  const choice = ordinary.find(isAChoice);
  const response = replyTo(scope, choice ? ordinary.map(leftToTheModel) : ordinary) ?? REPHRASE;
  if (choice && response.kind === "agent") return unclear(choice.source, "an agent gets every miss, or none");
  return {
    response,
    limit,
    farewell: replyTo(scope, speaking.filter(isLast)),
  };
}

/** "If the user is angry, say ...": only a model can tell which reply is due. */
function isAChoice({ words }: Directive): boolean {
  return CONDITION.test(words) && !MISS.test(words);
}

function leftToTheModel(directive: Directive): Directive {
  const { words, text, source } = directive;
  return words === "" || (text && !source.text.includes(text.text))
    ? directive
    : { ...directive, text: undefined };
}

/** "Ask again up to three times" counts replies, so the fourth miss is the last. */
function isOfReplies({ words, speaks }: Directive): boolean {
  return speaks && !/\b(?:if|when|after|once|on the|at the)\b/i.test(words);
}

/** The model that writes an ordinary reply must not hear of the end. */
function beforeItsCount(directive: Directive): Directive {
  const { source, count } = directive;
  const end =
    count === undefined
      ? -1
      : source.text.search(/,? \(?(?:up to|at most|no more than|max|\w+ times|twice)\b/i);
  return end < 0 ? directive : { ...directive, source: partOf(source, 0, end) };
}

function limitOf(directive: Directive): number {
  const { count = 0, words } = directive;
  return isOfReplies(directive) || /\b(?:more than|over|exceeds?|up to|at most)\b/i.test(words)
    ? count + 1
    : count;
}
