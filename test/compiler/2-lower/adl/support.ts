import { stringify } from "yaml";
import { checkFiles } from "../../../support/memory.js";

/** Checks a chatbot in memory. `codes` has those of its diagnostics. */
export function checkChatbot(agents, files = {}) {
  const text = typeof agents === "string" ? agents : stringify(agents, { version: "1.1", lineWidth: 0 });
  const checked = checkFiles({ "agents.yml": text, ...files }, "agents.yml");
  return { ...checked, chatbot: checked.chatbots[0]?.chatbot, codes: checked.found.map(({ code }) => code) };
}

export const main = (steps, rest = {}) => ({ main: { type: "flow agent", ...rest, steps } });

export function withoutSpans(value) {
  return JSON.parse(JSON.stringify(value, (key, part) => (key === "span" ? undefined : part)));
}
