import type { Exit, Response } from "../../../3-ir/chatbot/index.js";

export const REPHRASE: Response = {
  kind: "write",
  instruction: [
    "Say briefly that you did not understand the last message, and ask the user to put it another way.",
  ],
};

export const DEFAULT_EXIT: Omit<Exit, "span"> = {
  reminders: [
    { after: 30, response: { kind: "say", text: ["Can I help you with anything else?"] } },
    { after: 90, response: { kind: "say", text: ["I am still here if you need anything."] } },
  ],
  closeAfter: 180,
  farewell: { kind: "say", text: ["I will close this conversation now. Write again whenever you like."] },
  onlyWhenIdle: true,
};
