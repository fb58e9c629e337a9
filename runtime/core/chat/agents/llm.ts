import { assistantMessage, type AssistantMessage, type Message } from "../../messages.js";
import { requestLimit, unfinishedAt } from "../../steps/limits.js";
import { withSafeArguments, readCall, refusalOf } from "../../steps/native-calls.js";
import { storeMessage } from "../../stored-messages.js";
import { isList, isMap, type Value, type ValueMap } from "../../values/value.js";
import {
  dialogueOf,
  FIELD,
  formatOf,
  json,
  oneOf,
  readAnswer,
  sharedArgs,
  textIn,
  withDraftLast,
  type Part,
} from "../ask.js";
import { historyMarks } from "../cache-marks.js";
import { startAgain } from "../corrections.js";
import type { Agent, LlmAgent } from "../definition.js";
import { isWriting, mayPauseLater, offerDraft, wantsNothingElse, type Draft } from "../drafts.js";
import { dataParts, storeData } from "../extraction.js";
import { callFromModel, offeredSpecOf } from "../functions.js";
import { runGuardrails } from "../guardrails.js";
import type { Activation } from "../memory.js";
import { cancel, quit } from "../policies.js";
import { DEFAULT_REPLIES, PROMPTS } from "../prompts.js";
import { hasCandidates, readMessage } from "../routing.js";
import { interrupt, leave, taskOf, waitAfter, type Next } from "../stack.js";
import type { Turn } from "../turn.js";

export async function runLlm(turn: Turn, agent: LlmAgent, activation: Activation): Promise<Next> {
  const { progress } = turn;
  const { preparedAnswer } = progress;
  progress.preparedAnswer = undefined;
  const replyCount = turn.replies.length;
  const hasAsked = activation.question !== undefined;
  const flow = hasAsked ? restartableFlow(turn) : undefined;
  const answer =
    preparedAnswer && !preparedAnswer["calls"]
      ? preparedAnswer
      : await answerOf(turn, agent, hasAsked, preparedAnswer?.["calls"]);
  if (turn.isTaskHandedOver) {
    turn.memory.forgetToolCalls(agent.name);
    turn.sayWritten(textIn(answer, "bot"));
    return "wait";
  }
  const status = textIn(answer, "status");
  // An agent that a policy runs must reply, whatever the message is.
  const isFree = turn.nestedBase === undefined;
  if (status === "quit" && isFree) {
    turn.memory.forgetToolCalls(agent.name);
    const wantsOther = progress.requests.length > 0 || progress.action !== undefined;
    if (hasAsked && !wantsOther) return cancel(turn, textIn(answer, "bot"));
    if (hasAsked && progress.action?.kind !== "fallback") turn.sayWritten(textIn(answer, "bot"));
    return await quit(turn, agent);
  }
  const problems = storeData(turn, [agent], [], answer["data"]);
  for (const problem of problems) turn.say(problem);
  if (status === "restart" && flow) {
    turn.memory.forgetToolCalls(agent.name);
    progress.started = flow;
    return startAgain(turn);
  }
  if (problems.length > 0) turn.say(DEFAULT_REPLIES.instead);
  else turn.sayWritten(textIn(answer, "bot"));
  if (status === "complete" && problems.length === 0) {
    turn.memory.forgetToolCalls(agent.name);
    return leave(turn, "success");
  }
  if (turn.replies.length === replyCount && isFree)
    return hasAsked ? interrupt(turn) : await quit(turn, agent);
  progress.isInterrupted = status === "paused";
  return waitAfter(turn, activation, replyCount);
}

/** The flow that the agent on top is a step of, if nothing in it has had a side effect. */
function restartableFlow(turn: Turn): Agent | undefined {
  const [first] = taskOf(turn);
  const agent = first && turn.registry.agent(first.agent);
  return agent?.kind === "flow" && !first?.calls?.length && turn.nestedBase === undefined ? agent : undefined;
}

function answerOf(turn: Turn, agent: LlmAgent, hasAsked: boolean, calls?: Value): Promise<ValueMap> {
  const caller = taskOf(turn).at(-2);
  const larger = caller && turn.nestedBase === undefined && turn.registry.agent(caller.agent).description;
  const parts: Part[] = [
    { text: turn.scope.fill(agent.prompt) },
    { text: larger ? `${PROMPTS.conduct}\n${PROMPTS.partOf} ${json(larger)}` : PROMPTS.conduct },
    ...(agent.uses?.length ? [{ text: PROMPTS.callsAlone }] : []),
    ...sharedArgs(turn),
    ...dataParts(turn, [agent]),
    statusPart(turn, hasAsked),
    { text: PROMPTS.reply, fields: { bot: FIELD.text }, draft: draftOf(turn, agent) },
  ];
  return readMessage(turn, agent, parts, (all) => converse(turn, agent, withDraftLast(all), calls));
}

function statusPart(turn: Turn, hasAsked: boolean): Part {
  const statuses = {
    quit: PROMPTS.stops,
    ...(hasCandidates(turn) && { paused: PROMPTS.pauses }),
    ...(hasAsked && restartableFlow(turn) && { restart: PROMPTS.restart }),
  };
  return {
    text: [PROMPTS.status, ...Object.values(statuses)].join(" "),
    fields: { status: oneOf(["running", "complete", ...Object.keys(statuses)]) },
  };
}

function draftOf(turn: Turn, agent: LlmAgent): Draft {
  return (answer, format) => {
    const { status, data } = answer;
    const isSaid =
      isWriting("bot", answer, format, "data", "requests", "cancelled", "action") &&
      (status === "running" || (status === "complete" && !mayPauseLater(turn))) &&
      wantsNothingElse(turn, answer) &&
      (data === undefined || storeData(turn.fork("draft"), [agent], [], data).length === 0);
    return isSaid ? [textIn(answer, "bot")] : undefined;
  };
}

/** Asks a model that may call the agent's functions, until it answers. `first` has calls that the router has chosen for it. */
export async function converse(
  turn: Turn,
  agent: LlmAgent,
  parts: readonly Part[],
  first?: Value,
): Promise<ValueMap> {
  const tools = await Promise.all((agent.uses ?? []).map((name) => offeredSpecOf(turn, name)));
  const lines = turn.memory.transcript.filter((line) => line.role !== "tools" || line.agent === agent.name);
  return await turn.step("step", agent.name, async (context) => {
    const dialogue = dialogueOf(context, parts, lines);
    dialogue.marks?.add(historyMarks(dialogue.conversation.messages));
    // The text of a reply that goes on to call a function is never said.
    offerDraft(turn, context.step.id, formatOf(parts));
    for (let chosen = replyWith(first, context.step.id); tools.length > 0; chosen = undefined) {
      const limit = requestLimit(dialogue);
      if (limit?.isWritten) {
        turn.warn(`the agent ${agent.name} reached ${limit.key}, so it must answer without further calls`);
        break;
      }
      if (chosen) {
        dialogue.turn += 1;
        dialogue.conversation.add(chosen);
      } else {
        turn.count("model calls");
        dialogue.makeRoom(tools);
      }
      const reply = chosen ?? (await dialogue.ask(tools));
      if (reply.calls.length === 0) return await readAnswer(turn, dialogue, parts, reply.text);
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
    return await readAnswer(turn, dialogue, parts);
  });
}

/** The calls as the agent's own reply would have had them. */
function replyWith(calls: Value | undefined, stepId: string): AssistantMessage | undefined {
  if (!isList(calls)) return undefined;
  const made = calls.filter(isMap).map((call, index) => ({
    id: `call_${stepId.replaceAll(".", "_")}_${index}`,
    name: textIn(call, "name"),
    arguments: textIn(call, "arguments") || json(call["arguments"] ?? {}),
  }));
  return assistantMessage("", made);
}
