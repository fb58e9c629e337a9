import type { Message } from "../../messages.js";
import { requestLimit, unfinishedAt } from "../../steps/limits.js";
import { withSafeArguments, readCall, refusalOf } from "../../steps/native-calls.js";
import { storeMessage } from "../../stored-messages.js";
import type { ValueMap } from "../../values/value.js";
import {
  dialogueOf,
  FIELD,
  formatOf,
  json,
  askWithSecondRequest,
  readAnswer,
  sharedArgs,
  textIn,
  valuesFor,
  type Part,
} from "../ask.js";
import { historyMarks } from "../cache-marks.js";
import { handOverParts, recordHandOver } from "../routing.js";
import type { LlmAgent } from "../definition.js";
import { callFromModel, offeredSpecOf } from "../functions.js";
import { mergeGuardrails, runGuardrails } from "../guardrails.js";
import { close, quit } from "../policies.js";
import { PROMPTS } from "../prompts.js";
import { leave, type Next } from "../stack.js";
import type { Turn } from "../turn.js";
import { statusPart } from "../understanding.js";

export async function runLlm(turn: Turn, agent: LlmAgent): Promise<Next> {
  const { progress } = turn;
  const { preparedAnswer } = progress;
  progress.preparedAnswer = undefined;
  const replyCount = turn.replies.length;
  const answer = preparedAnswer ?? (await answerOf(turn, agent));
  const status = textIn(answer, "status");
  if (status === "exit" && agent.exit) return await close(turn, agent.exit.farewell);
  // An agent that a policy runs must reply, whatever the message is.
  if (status === "quit" && turn.nestedBase === undefined) return await quit(turn, agent);
  turn.scope.storeExtracted(agent, answer["data"]);
  turn.say(textIn(answer, "bot"));
  if (status === "complete") {
    turn.memory.forgetToolCalls(agent.name);
    return leave(turn, "success");
  }
  if (turn.replies.length === replyCount && turn.nestedBase === undefined) return await quit(turn, agent);
  return "wait";
}

async function answerOf(turn: Turn, agent: LlmAgent): Promise<ValueMap> {
  const { scope } = turn;
  const handOver = turn.isOpening ? undefined : await handOverParts(turn);
  const guardrails = await mergeGuardrails(turn);
  const parts: Part[] = [...guardrails.parts, { text: scope.fill(agent.prompt) }, ...sharedArgs(turn)];
  if (agent.args)
    parts.push({
      text: `${PROMPTS.extract} ${json(scope.valuesOf(agent))}`,
      fields: { data: valuesFor(agent.args) },
    });
  parts.push(statusPart(agent, PROMPTS.status, ["running", "complete", "quit"]));
  parts.push({ text: PROMPTS.reply, fields: { bot: FIELD.text } }, ...(handOver?.parts ?? []));
  const answer = await askWithSecondRequest(turn, agent.name, parts, (all) => converse(turn, agent, all));
  await guardrails.applyVerdict(answer);
  if (handOver) recordHandOver(turn, handOver, answer, textIn(answer, "status") === "quit");
  return answer;
}

/** Asks a model that may call the agent's functions, until it answers. */
export async function converse(turn: Turn, agent: LlmAgent, parts: readonly Part[]): Promise<ValueMap> {
  const tools = await Promise.all((agent.uses ?? []).map((name) => offeredSpecOf(turn, name)));
  const lines = turn.memory.transcript.filter((line) => line.role !== "tools" || line.agent === agent.name);
  return await turn.step("step", agent.name, async (context) => {
    const dialogue = dialogueOf(context, parts, lines);
    dialogue.marks?.add(historyMarks(dialogue.conversation.messages));
    while (tools.length > 0) {
      const limit = requestLimit(dialogue);
      if (limit?.isWritten) {
        turn.warn(`the agent ${agent.name} reached ${limit.key}, so it must answer without further calls`);
        break;
      }
      turn.count("model calls");
      dialogue.makeRoom(tools);
      const reply = await dialogue.ask(tools);
      if (reply.calls.length === 0) return await readAnswer(turn, dialogue, formatOf(parts), reply.text);
      const read = turn.labels?.dialogue;
      await runGuardrails(turn);
      const calls = reply.calls.map(readCall);
      const kept = { ...reply, calls: calls.map(withSafeArguments) };
      if (calls.some(({ request }) => !request)) dialogue.conversation.replaceLast(kept);
      const results: Message[] = [];
      for (const { call, request } of calls) {
        const text = request
          ? await callFromModel(turn, agent, request, read)
          : `error: ${refusalOf(call) ?? "the arguments are not a JSON object"}`;
        results.push({ role: "tool", callId: call.id, text });
      }
      dialogue.conversation.add(...results);
      turn.memory.transcript.push({
        role: "tools",
        agent: agent.name,
        messages: [kept, ...results].map(storeMessage),
      });
      if (limit) throw unfinishedAt(limit, "in config.yml");
    }
    return await readAnswer(turn, dialogue, formatOf(parts));
  });
}
