import { toJson, type Definition, type Value } from "../../core/index.js";
import type { Env } from "../../files/env.js";
import { Secrets } from "../../journal/secrets.js";
import type { AnswerEvent, RunOptions } from "../run/options.js";
import { beforeSecrets } from "./secrets.js";
import { watchText } from "./watcher.js";

/** A reply that spells a list, a map, a quoted text or a number may become that value. */
const MAY_BE_LITERAL = /^(?:[[{("']|[\w.+-]*$|(?:[\d.+-]+|True|False|None),)/;

/** Where a model may begin to write a tool call as text. */
const MAY_BE_CALL = /(?:[<{]|```|\[TOOL)[^]*/;

/** A workflow's result as a chat's message. */
export function answerText(result: Value): string {
  return typeof result === "string" ? result.trim() : toJson(result, { ensureAscii: false });
}

/** Turns the reply that a workflow will return into `answer` and `draft` events. */
export function answersFor(
  { answerSteps = [], keys }: Definition,
  env: Env,
  emit: (event: AnswerEvent) => void,
): NonNullable<RunOptions["watchReply"]> {
  const cut = beforeSecrets(new Secrets(env, keys));
  let [shown, drafted] = ["", ""];
  const showDraft = (written: string): void => {
    const text = cut(written).replace(MAY_BE_CALL, "").trim();
    if (text !== drafted) emit({ kind: "draft", text: (drafted = text) });
  };
  return ({ step, request }) => {
    if (!answerSteps.includes(step.id)) return undefined;
    showDraft("");
    if (request.tools.length > 0 || request.readsCodeBlocks) return watchText(showDraft);
    return watchText((written) => {
      const text = cut(written).trim();
      if (MAY_BE_LITERAL.test(text) || shown.startsWith(text)) return;
      const offset = text.startsWith(shown) ? shown.length : 0;
      shown = text;
      emit({ kind: "answer", offset, piece: text.slice(offset) });
    });
  };
}
