import type { Conversation } from "../conversation.js";
import type { StepContext } from "../frame.js";
import type { Run } from "../run.js";
import { literalOrText } from "../values/coerce.js";
import { toJson } from "../values/print.js";
import { ValueError, type Value } from "../values/value.js";
import { Dialogue } from "./dialogue.js";
import type { ModelOptions } from "./model-options.js";
import { REMINDERS } from "./reminders.js";
import { formatFor, readTyped } from "./reply-format.js";
import { readsInlineCalls, ToolLoop } from "./tool-loop.js";
import { Toolset } from "./toolset.js";

/** How often a reply that breaks its type or contract is asked for again. */
export const MAX_REPAIRS = 2;

/** Runs a `task` or a `step`. The conversation gains its turns only if it succeeds. */
export async function runModelStep(
  context: StepContext,
  conversation: Conversation,
  instruction: string,
  options: ModelOptions<Value>,
  scopeAt: (id: string) => Run,
): Promise<Value> {
  const dialogue = new Dialogue(context, conversation.fork(), options.model);
  if (options.interactionMode === "set_of_marks") dialogue.conversation.instruct(REMINDERS.setOfMarks);
  dialogue.conversation.add({ role: "user", content: instruction });
  const { output, ensures } = options;
  const format = output && formatFor(output);
  const accept = (reply: string): Value => {
    const value = output ? readTyped(output, reply) : reply;
    ensures?.(output ? value : literalOrText(reply));
    return value;
  };

  // Some servers ignore tools when a format is set, so a step with tools finishes its loop first.
  const toolset = await Toolset.for(context, options, scopeAt);
  const usesTools = toolset.offered.length > 0 || readsInlineCalls(context.frame.config);
  let reply = usesTools
    ? await new ToolLoop(dialogue, toolset, options).run()
    : (await dialogue.ask({ format })).content;
  let repairsLeft = MAX_REPAIRS + (usesTools && format ? 1 : 0);
  for (;;) {
    try {
      const value = accept(reply ?? "");
      conversation.adopt(dialogue.conversation);
      return value;
    } catch (error) {
      if (!(error instanceof ValueError) || repairsLeft === 0) throw error;
      repairsLeft -= 1;
      const request = format ? `${REMINDERS.typedAnswer} ${toJson(format)}` : REMINDERS.answerAgain;
      dialogue.conversation.add({
        role: "user",
        content: `That answer cannot be used: ${error.message}\n\n${request}`,
      });
      reply = (await dialogue.ask({ format })).content;
    }
  }
}
