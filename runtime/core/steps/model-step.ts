import type { Conversation } from "../conversation.js";
import type { StepContext } from "../frame.js";
import { userMessage, varying } from "../messages.js";
import { promptParts, type Prompt } from "../prompt.js";
import { literalOrText } from "../values/coerce.js";
import { withoutFiles } from "../values/file.js";
import { ValueError, type Value } from "../values/value.js";
import { attachmentsOf } from "./attachments.js";
import { Dialogue } from "./dialogue.js";
import type { ModelOptions } from "./model-options.js";
import { REMINDERS } from "./reminders.js";
import { formatFor, readTyped, schemaRequest } from "./reply-format.js";
import { filesForTools, pathsNote } from "./tool-files.js";
import { toolLoopFor } from "./tool-loop.js";

/** How often a reply that breaks its type or contract is asked for again. */
export const MAX_REPAIRS = 2;

/** Runs a `task` or a `step`. Its turns are added to the conversation only if it succeeds. */
export async function runModelStep(
  context: StepContext,
  conversation: Conversation,
  instruction: Prompt,
  options: ModelOptions,
): Promise<Value> {
  const dialogue = new Dialogue(context, conversation.fork(), options);
  if (options.interactionMode === "set_of_marks") dialogue.conversation.instruct(REMINDERS.setOfMarks);
  options.earlier?.forEach((add) => add(dialogue.conversation, options.output));
  // Attachments go first, so that many questions on one document share it as a cached prefix.
  const attached =
    !globalThis.SPEXC_NO_FILES && options.attach && (await attachmentsOf(context, options.attach));
  const files =
    globalThis.SPEXC_NO_FILES || globalThis.SPEXC_NO_TOOLS ? [] : filesForTools(instruction, options);
  const loop = globalThis.SPEXC_NO_TOOLS ? undefined : await toolLoopFor(dialogue, options, files);
  const asked =
    !globalThis.SPEXC_NO_FILES && loop && files.length > 0
      ? [...promptParts(instruction), ...pathsNote(files)]
      : instruction;
  dialogue.conversation.begin(attached ? [...attached, ...promptParts(asked)] : asked);
  dialogue.marks?.noteInstruction(asked);
  const { output, trim, ensures } = options;
  const format = globalThis.SPEXC_NO_TYPED_REPLIES ? undefined : output && formatFor(output);
  const accept = (reply: string): Value => {
    const read =
      !globalThis.SPEXC_NO_TYPED_REPLIES && output ? withoutFiles(readTyped(output, reply)) : reply;
    const value =
      !globalThis.SPEXC_NO_TYPED_REPLIES && output && trim && !context.frame.shared.host.keepsWholeReplies
        ? trim(output, read)
        : read;
    ensures?.(output ? value : literalOrText(reply));
    return value;
  };

  // Some servers ignore tools when a format is set, so a step with tools finishes its loop first.
  let reply = await (loop ? loop.run(format) : dialogue.askForAnswer(format));
  const request = format ? schemaRequest(format) : REMINDERS.answerAgain;
  for (let repairs = loop && format ? -1 : 0; ; repairs += 1) {
    // An earlier version may have rejected a reply that this one can read. The run then continued from the next reply.
    let followUp = format && dialogue.recordedFollowUp();
    try {
      if (!followUp?.endsWith(request)) {
        const value = accept(reply);
        conversation.adopt(dialogue.conversation);
        return value;
      }
    } catch (error) {
      if (!(error instanceof ValueError) || repairs >= MAX_REPAIRS) throw error;
      // After a tool loop the model has not yet been told the type, so the first request for it does not count as a repair.
      followUp = repairs < 0 && !ensures ? request : repairRequest(error, request);
    }
    dialogue.conversation.add(userMessage(varying(followUp ?? request)));
    reply = await dialogue.askForAnswer(format);
  }
}

export function repairRequest(error: ValueError, request: string): string {
  return `That answer cannot be used: ${error.message}\n\n${request}`;
}
