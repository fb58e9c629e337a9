/** All that the page itself says to a customer. */
export const WORDS = {
  title: "Chat",
  conversation: "Conversation",
  speakers: { user: "You", bot: "Chatbot", person: "Colleague" },
  field: "Message",
  placeholder: "Write a message",
  send: "Send",
  tooLong: (excess: number, limit: number): string =>
    `This is too long to send by ${excess.toLocaleString("en")} characters. The limit is ${limit.toLocaleString("en")}.`,
  notYet: "Not sent yet. Please wait a moment.",
  sendNow: "Not sent yet. You can send it now.",

  answering: "Writing a reply",
  slow: "This is taking longer than usual. We are still working on it.",
  disconnected: "We cannot reach the chat, and will keep trying.",
  ended: "This chat has ended.",
  start: "Start a new chat",

  unknown: "We do not know yet whether this arrived, and are checking.",
  unsent: "Not sent.",
  offline: "You were offline.",
  refused: {
    409: "There is a new message above. Please read it first.",
    413: "It is too long.",
    429: "We are very busy. Please try again in a moment.",
  } as Readonly<Record<number, string>>,
  tryAgain: "Try again",
  edit: "Edit and send",

  denials: {
    expired: "This chat has timed out.",
    invalid: "The link to this chat does not work.",
    missing: "This chat has to be opened from our site.",
    unknown: "There is no chat at this address.",
  },
  goBack: "Please go back to our site, and open the chat from there.",
  toSite: "Go to our site",
  reloadHelp: "Please reload the page. If you were signed in, you may have to sign in again.",
  reload: "Reload the page",
};
