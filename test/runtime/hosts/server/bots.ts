import { on, once } from "node:events";
import { WebSocket } from "ws";
import { stringify } from "yaml";

const program = (name, agent) => ({
  [`${name}.yml`]: stringify({ main: { type: "flow agent", steps: [{ call: "desk" }] }, desk: agent }),
});

/** Remembers a guest's first message, and needs no model. */
export const cloakroom = (rest = {}) =>
  program("cloakroom", {
    type: "flow agent",
    description: "Keeps one thing for a guest.",
    ...rest,
    steps: [
      { bot: "What shall I keep?" },
      "user",
      { set: { _kept: "_user_input" } },
      { label: "again" },
      { bot: "I have ${_kept}." },
      "user",
      { next: "again" },
    ],
  });

export const REMINDING = { exit: { reminders: [{ after: 1, say: "Still there?" }] } };

export const PARROT = program("parrot", {
  type: "llm agent",
  description: "Repeats.",
  prompt: "Repeat it all.",
});

/** A model for the parrot, whose reply shows all that the user has said in the conversation. */
export function repeatAll({ messages }) {
  const said = messages.filter(({ role }) => role === "user").map(({ content }) => content);
  return JSON.stringify({ bot: said.join(" + "), status: "running" });
}

export async function socketTo(context, url, options = {}) {
  const socket = new WebSocket(url.replace("http", "ws"), options);
  context.onTestFinished(() => socket.terminate());
  const frames = on(socket, "message");
  await once(socket, "open");
  return Object.assign(socket, { next: async () => String((await frames.next()).value[0]) });
}
