import { expect, test } from "vitest";
import { checkChatbot, main, withoutSpans } from "./support.js";

const say = (...text) => ({ kind: "say", text });
const write = (...instruction) => ({ kind: "write", instruction });
const REPHRASE = write(expect.stringContaining("did not understand"));
const HUMAN = { kind: "agent", name: "human_desk" };

function policy(key, value) {
  const helper = { human_desk: { type: "flow agent", steps: [{ bot: "A person will write." }] } };
  const checked = checkChatbot({
    ...main([{ call: "human_desk" }], { args: ["name"], [key]: value }),
    ...helper,
  });
  return { ...checked, data: withoutSpans(checked.chatbot.agents.get("main")[key]) };
}

test.for([
  "Sorry, I missed that. Could you put it another way?",
  "Please try again in 5 minutes.",
  "That did not work. Call 112 in an emergency.",
  "Say 'menu' to start again.",
  "Ask me about boats.",
  "Press 1 for sales.",
  "Pardon?",
  "Let's try that again.",
  "Use the buttons below to continue.",
  'Say "yes" or "no".',
  "抱歉，我没有听懂。",
])("the message %s is said as it stands", (text) => {
  expect(policy("fallback", text)).toMatchObject({ report: "", data: { response: say(text) } });
});

test.for([
  "Ask the user to rephrase.",
  "Apologise politely. Keep it under 20 words.",
  "Tell the user to wait for 5 minutes.",
  "Explain what you can do.",
  "Apologise and list what you can help with.",
  "Politely decline and steer back to banking.",
  "Admit you don't know.",
  "Encourage them to rephrase.",
  "Please apologize and ask for clarification.",
  "The assistant apologizes and asks for clarification.",
  "Do not call human_desk. Ask the user to rephrase.",
  'Never say "error".',
  'If the user is angry, say "Sorry!" Otherwise say "Pardon?"',
  'Say "Pardon?" or "Come again?"',
  'Say "Sorry" and list the topics you cover.',
  "Ask the user to rephrase, and never end the chat.",
  "Tell the user they can type quit to leave.",
])("the instruction %s is for the model", (text) => {
  const { report, data } = policy("fallback", text);
  expect(report).toBe("");
  expect(data).toEqual({ response: write(text) });
});

test.for([
  ["default", { response: REPHRASE }],
  ["human_desk", { response: HUMAN }],
  ["Escalate to human_desk.", { response: HUMAN }],
  ["If you do not understand, transfer the user to human_desk.", { response: HUMAN }],
  ['If the message is unclear, say "Pardon?"', { response: say("Pardon?") }],
  [
    "Ask the user to rephrase. Do not end the conversation.",
    { response: write("Ask the user to rephrase.") },
  ],
  [
    "Ask the user to rephrase (max 3 tries), then end the chat.",
    { response: write("Ask the user to rephrase"), limit: 4 },
  ],
  [
    "After 3 attempts, transfer to human_desk and end the chat.",
    { response: REPHRASE, limit: 3, farewell: HUMAN },
  ],
  ["Hand the user over to human_desk.", { response: HUMAN }],
  [
    "Send this: I didn't follow. Once more, please? On three misses in a row, terminate the conversation.",
    { response: say("I didn't follow. Once more, please?"), limit: 3 },
  ],
  [
    "Ask the user to rephrase, and give up after three misses.",
    { response: write("Ask the user to rephrase"), limit: 3 },
  ],
  [
    "Ask the user to rephrase up to 2 times, then end the chat.",
    { response: write("Ask the user to rephrase"), limit: 3 },
  ],
  ["If you cannot understand it more than twice, end the conversation.", { response: REPHRASE, limit: 3 }],
  [
    'Say "Pardon, ${name}?" After the third consecutive miss, say "Ring 555 0100." and end the chat.',
    {
      response: say("Pardon, ", { kind: "arg", owner: "main", name: "name" }, "?"),
      limit: 3,
      farewell: say("Ring 555 0100."),
    },
  ],
  [
    { write: "Apologise.", limit: 2, farewell: { agent: "human_desk" } },
    { response: write("Apologise."), limit: 2, farewell: HUMAN },
  ],
])("fallback: %j", ([value, wanted]) => {
  const { report, data } = policy("fallback", value);
  expect(report).toBe("");
  expect(data).toEqual(wanted);
});

const at = (response, ...delays) => delays.map((after) => ({ after, response }));

test.for([
  ["human_desk", { whenDone: HUMAN }],
  ["Anything else?", { whenDone: say("Anything else?") }],
  ["Thank you, goodbye!", { farewell: say("Thank you, goodbye!") }],
  [
    "End the conversation when the order is placed.",
    { when: "End the conversation when the order is placed." },
  ],
  ["When the user is done.", { when: "When the user is done." }],
  [
    "Do not end the chat until the order is placed.",
    { when: "Do not end the chat until the order is placed." },
  ],
  [
    "Close after 5 minutes or when the order is placed.",
    { when: "Close after 5 minutes or when the order is placed.", closeAfter: 300 },
  ],
  ["Timeout: 5 minutes", { closeAfter: 300 }],
  ["The session expires after 10 minutes of inactivity.", { closeAfter: 600 }],
  ["Wait 5 minutes before closing the conversation.", { closeAfter: 300 }],
  ["After 5 minutes, say goodbye.", { closeAfter: 300, farewell: write("After 5 minutes, say goodbye.") }],
  [
    "After 2 minutes, warn that the session will end.",
    { reminders: at(write("After 2 minutes, warn that the session will end."), 120) },
  ],
  ['After 2 minutes say "Hi?". Do not end the chat.', { reminders: at(say("Hi?"), 120) }],
  [
    'After 30 seconds ask "Hi?". Wait 60 seconds, then end the chat.',
    { reminders: at(say("Hi?"), 30), closeAfter: 90 },
  ],
  [
    'After 30 s ask "Hi?", then close 60 s after the reminder.',
    { reminders: at(say("Hi?"), 30), closeAfter: 90 },
  ],
  [
    'Ask "More?" and if the user says no, say "Bye" and end the chat.',
    {
      whenDone: say("More?"),
      farewell: say("Bye"),
      when: 'if the user says no, say "Bye" and end the chat.',
    },
  ],
  ["Close after one minute and thirty seconds of inactivity.", { closeAfter: 90 }],
  ["If you hear nothing for half an hour, end the conversation.", { closeAfter: 1800 }],
  [
    "Remind them after 30 s, close after 3 minutes.",
    { reminders: at(write("Remind them after 30 s"), 30), closeAfter: 180 },
  ],
  [
    "After 20 seconds, give this prompt: Still with me? After another forty-five seconds, leave.",
    { reminders: at(say("Still with me?"), 20), closeAfter: 65 },
  ],
  [
    'If the user is quiet for 1 minute, send "Hello?". After 5 min, end the chat with "Bye, 2 u."',
    { reminders: at(say("Hello?"), 60), closeAfter: 300, farewell: say("Bye, 2 u.") },
  ],
  [
    'Ask "There?" every minute, up to 3 times, then end the chat.',
    { reminders: at(say("There?"), 60, 120, 180), closeAfter: 240 },
  ],
  [
    '- Say "There?" every 30 seconds\n- After 100 seconds, end the chat\n',
    { reminders: at(say("There?"), 30, 60, 90), closeAfter: 100 },
  ],
  [
    {
      reminders: [
        { after: "2m", write: "Nudge." },
        { after: 10, say: "Hi?" },
      ],
      close_after: "1h",
      farewell: "Bye.",
      only_when_idle: true,
    },
    {
      reminders: [...at(say("Hi?"), 10), ...at(write("Nudge."), 120)],
      closeAfter: 3600,
      farewell: say("Bye."),
      onlyWhenIdle: true,
    },
  ],
])("exit: %j", ([value, wanted]) => {
  const { report, data } = policy("exit", value);
  expect(report).toBe("");
  expect(data).toEqual({ reminders: [], onlyWhenIdle: false, ...(wanted as object) });
});

test("the default exit reminds an idle user twice, and then closes", () => {
  expect(policy("exit", "default").data).toMatchObject({
    onlyWhenIdle: true,
    reminders: [{ after: 30 }, { after: 90 }],
    closeAfter: 180,
    farewell: { kind: "say" },
  });
});

test.for([
  ["fallback", "After a few tries, end the conversation.", "policy-unclear"],
  ["fallback", "After 3 failures, transfer to a person.", "policy-unclear"],
  ["fallback", "After 30 seconds, ask the user to rephrase.", "policy-unclear"],
  ["fallback", "If it keeps happening, end the conversation.", "policy-unclear"],
  ["fallback", "Give up after 0 tries.", "policy-unclear"],
  ["fallback", "连续3次失败后结束对话", "policy-unclear"],
  ["fallback", "Ask the user to rephrase, then end the chat.", "policy-unclear"],
  ["fallback", "Apologise. Next time, end the chat.", "policy-unclear"],
  ["fallback", 'First time, say "A". Second time, end the chat.', "policy-unclear"],
  ["fallback", "If the user is angry, call human_desk.", "policy-unclear"],
  ["fallback", "Apologise. Then transfer to human_desk.", "policy-unclear"],
  ["fallback", "Apologise to the user and then call human_desk.", "policy-unclear"],
  ["exit", "After a quarter of an hour, close the chat.", "policy-unclear"],
  ["exit", "Remind the user at 30 seconds and 60 seconds.", "policy-unclear"],
  ["exit", "End the conversation after 30 minutes in total.", "policy-unclear"],
  ["exit", "After 5 minutes, log the user out.", "policy-unclear"],
  ["exit", "Never end the conversation.", "policy-unclear"],
  ["fallback", "human_dsk", "agent-unknown"],
  ["fallback", "defualt", "agent-unknown"],
  ["fallback", { say: "A", write: "B" }, "value-invalid"],
  ["fallback", { say: "A", farewell: "B" }, "key-ineffective"],
  ["exit", "End the conversation after a while.", "policy-unclear"],
  ["exit", "If the user is silent, end the conversation.", "policy-unclear"],
  ["exit", "Close the chat after 2 weeks.", "policy-unclear"],
  ["exit", "Remind the user every 30 seconds.", "policy-unclear"],
  ["exit", "Close after 1 minute. Remind the user after 2 minutes.", "policy-unclear"],
  ["exit", { close_after: "soon" }, "value-invalid"],
  ["exit", { reminders: [{ after: 5 }] }, "key-missing"],
])("%s: %j is reported, not dropped", ([key, value, code]) => {
  expect(policy(key, value).codes).toEqual([code]);
});
