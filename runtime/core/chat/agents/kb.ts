import { perform } from "../../frame.js";
import { show } from "../../values/print.js";
import { isList, isMap, type ValueMap } from "../../values/value.js";
import { FIELD, json, someOf, textIn } from "../ask.js";
import { KNOWLEDGE_TOOL, type KbAgent, type Passage } from "../definition.js";
import { isWriting, mayPauseLater, wantsNothingElse, type Draft } from "../drafts.js";
import { mergeGuardrails, runGuardrails } from "../guardrails.js";
import { quit } from "../policies.js";
import { PROMPTS } from "../prompts.js";
import { readMessage } from "../routing.js";
import { leave, type Next } from "../stack.js";
import type { Turn } from "../turn.js";

export async function runKb(turn: Turn, agent: KbAgent): Promise<Next> {
  if (turn.isOpening) return "wait";
  const { preparedAnswer } = turn.progress;
  turn.progress.preparedAnswer = undefined;
  const [answer, aside] = preparedAnswer ? [textIn(preparedAnswer, "bot"), ""] : await answerOf(turn, agent);
  turn.sayWritten(answer);
  turn.sayWritten(aside);
  if (answer) return leave(turn, "success");
  // Outside a trial, a model's word that it does not know needs no other member.
  return aside && !turn.trialMember ? leave(turn, "error") : await quit(turn, agent);
}

/** The answer with its sources, and the reply to what the passages do not answer. Either may be empty. */
async function answerOf(turn: Turn, agent: KbAgent): Promise<[answer: string, aside: string]> {
  // A guardrail that cannot share the call runs before the search.
  await mergeGuardrails(turn);
  const passages = await retrieve(turn, agent, "search");
  const text = `${PROMPTS.knowledge}\n${json(numbered(passages))}`;
  const draft: Draft = (answer, format) => {
    const isAlone = isWriting("bot", answer, format, "requests") && wantsNothingElse(turn, answer);
    return mayPauseLater(turn, !isAlone) ? undefined : citedDraft(answer, passages);
  };
  const parts = [{ text, fields: { sources: someOf(passages.length), bot: FIELD.text }, draft }];
  if (passages.length === 0) await runGuardrails(turn);
  const answer = passages.length === 0 ? {} : await readMessage(turn, agent, parts);
  // An answer that lists no sources is attributed to all the passages.
  const cited = withSources({ sources: passages.map((_, index) => index + 1), ...answer }, passages);
  return [cited ?? "", turn.progress.action?.kind === "fallback" ? "" : textIn(answer, "reply")];
}

/** A `glance` makes no request: it returns only passages that share words with the message, or all of a small KB. */
export function retrieve(turn: Turn, { name }: KbAgent, mode: "glance" | "search"): Promise<Passage[]> {
  return turn.step("tool", name, async (context) => {
    const request = { name: KNOWLEDGE_TOOL, arguments: { agent: name, query: turn.text, mode } };
    const result = await perform(context, "tool", "1", request);
    if ("error" in result) throw new Error(result.error);
    const found = isList(result.value) ? result.value : [];
    if (found.length > 0) turn.labels?.showCells([name]);
    return found.filter(isMap).map(({ source = "", text = "", isOfAll }) => ({
      source: show(source),
      text: show(text),
      isOfAll: isOfAll === true,
    }));
  });
}

export function numbered(passages: readonly Passage[]): ValueMap {
  return Object.fromEntries(passages.map(({ text }, index) => [index + 1, text]));
}

/** The start of an answer that has cited a passage already. */
export function citedDraft(answer: ValueMap, passages: readonly Passage[]): string[] | undefined {
  return isWriting("bot", answer, {}) && withSources(answer, passages) ? [textIn(answer, "bot")] : undefined;
}

/** The answer with its sources under it. One that cites no passage is dropped. */
export function withSources(answer: ValueMap, passages: readonly Passage[]): string | undefined {
  const numbers = isList(answer["sources"]) ? answer["sources"] : [];
  const sources = new Set(
    numbers.flatMap((number) => passages[Number(number) - 1]?.source ?? []).map(withoutFolders),
  );
  const text = textIn(answer, "bot");
  if (!text || sources.size === 0) return undefined;
  return `${text}\n\n${sources.size > 1 ? "Sources" : "Source"}: ${[...sources].join("; ")}`;
}

/** The folders of a file mean nothing to the user. */
function withoutFolders(source: string): string {
  return /^(?:FAQ |https?:)/.test(source) ? source : source.replace(/^.*[/\\]/, "");
}
