import { mapIn } from "../../../runtime/core/index.js";
import { questionOf } from "../../../runtime/hosts/library/launch.js";
import { questionKey, type Question as RecordedQuestion } from "../../../runtime/journal/index.js";
import type { Question } from "./protocol.js";
import { namedValues } from "./text.js";

export function shownQuestion(question: RecordedQuestion): Question {
  const { id, choices } = questionOf(question);
  const { about, prompt, until } = question;
  return {
    id,
    version: questionKey(question),
    ...(about === "input" ? { prompt } : withCallApart(prompt)),
    choices,
    default: question.default,
    until: until === undefined ? undefined : new Date(until).toISOString(),
  };
}

/** A question about a call has the tool's name, and then its arguments as JSON. */
function withCallApart(prompt: string): Pick<Question, "prompt" | "arguments"> {
  const start = prompt.indexOf(" {") + 1;
  if (start === 0) return { prompt };
  let depth = 0;
  for (let at = start, isInText = false; at < prompt.length; at += 1) {
    const char = prompt[at];
    if (char === "\\") at += 1;
    else if (char === '"') isInText = !isInText;
    else if (isInText) continue;
    else if (char === "{") depth += 1;
    else if (char === "}" && (depth -= 1) === 0) {
      const given = mapIn(prompt.slice(start, at + 1));
      if (!given) break;
      // A person approves all of the call, so none of it is cut off.
      return {
        prompt: prompt.slice(0, start - 1) + prompt.slice(at + 1),
        arguments: namedValues(given, Infinity),
      };
    }
  }
  return { prompt };
}
