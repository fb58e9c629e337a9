import type { LlmAgent } from "../../../3-ir/chatbot/index.js";
import { stepsOf } from "../../../3-ir/chatbot/walk.js";
import { isNegated, sentencesOf } from "../sentences.js";
import type { Subject } from "./subject.js";

const CALLING = /\b(?:call|calls|calling|invoke|use|using|run|execute)\b/i;

/** A function that a prompt tells the model to call is one that `uses` offers it. */
export function checkOfferedFunctions(subject: Subject): void {
  for (const agent of subject.agents)
    if (agent.kind === "llm" && !subject.withErrors.has(agent)) checkPrompt(subject, agent);
}

function checkPrompt({ chatbot, report }: Subject, agent: LlmAgent): void {
  const called = stepsOf(agent).flatMap((step) => (step.kind === "call" ? [step.target] : []));
  const explained = new Set(
    [...agent.uses, ...agent.args, ...called, ...chatbot.agents.values()].map(({ name }) => name),
  );
  for (const sentence of agent.promptSource ? sentencesOf(agent.promptSource) : []) {
    const { text } = sentence;
    const verb = text.search(CALLING);
    for (const { 0: word, index } of verb < 0 ? [] : text.matchAll(/(?<![\w${.])\w+/g)) {
      if (index <= verb || explained.has(word) || !chatbot.functionNames.includes(word)) continue;
      const isMarked =
        /_|[a-z][A-Z]/.test(word) || /^(?:["'`”’(*]| function| tool)/.test(text.slice(index + word.length));
      if (!isMarked || isNegated(text, verb)) continue;
      explained.add(word);
      const span = sentence.spanOf(index, index + word.length);
      report("function-not-offered", span, `The prompt names \`${word}\`, but the model cannot call it.`, {
        help: `Add it to the \`uses\` of \`${agent.name}\`.`,
      });
    }
  }
}
