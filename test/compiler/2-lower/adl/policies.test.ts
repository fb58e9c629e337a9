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
  "Sorry, could you rephrase that?",
  "Sorry, I didn’t understand that. Could you rephrase it?",
  "Pardon?",
  "能再说一遍吗？",
])("the message %s is said as it stands", (text) => {
  expect(policy("fallback", text)).toMatchObject({ report: "", data: { response: say(text) } });
});

test.for([
  "Please try again in 5 minutes.",
  "That did not work. Call 112 in an emergency.",
  "Let's try that again.",
  "抱歉，我没有听懂。",
  "Please tell me your order number.",
  "Invalid request.",
  "I sincerely apologize. Press 1 for sales.",
])("%s may be an order, so it is said with a warning", (text) => {
  expect(policy("fallback", text)).toMatchObject({
    codes: ["policy-as-text"],
    data: { response: say(text) },
  });
});

test("the fixes of that warning give each reading", () => {
  const source = "main:\n  type: flow agent\n  fallback: 'Here it is: \"no\".' # why\n  steps: [user]\n";
  const [{ span, alternatives }] = checkChatbot(source).diagnostics;
  const fixed = alternatives.map(({ text }) =>
    checkChatbot(source.slice(0, span.start) + text + source.slice(span.end)),
  );
  expect(fixed.map(({ report, chatbot }) => report || chatbot.agents.get("main").fallback.response)).toEqual([
    say('Here it is: "no".'),
    write('Here it is: "no".'),
  ]);
});

test.for([
  "Ask the user to rephrase.",
  "Explain what you can do.",
  "Apologise and ask for clarification.",
  "Apologise politely. Tell them what you can do.",
  'If the user is angry, say "Sorry!" Otherwise say "Pardon?"',
  "Tell the user they can type quit to leave.",
])("the instruction %s is for the model", (text) => {
  const { report, data } = policy("fallback", text);
  expect(report).toBe("");
  expect(data).toEqual({ response: write(text) });
});

test.for([
  ["default", { response: REPHRASE }],
  ["human_desk", { response: HUMAN }],
  ['Say "Pardon?" After three misses, end the chat.', { response: say("Pardon?"), limit: 3 }],
  [
    "Give a fallback message: I didn't follow. Once more, please? If fallback three times consecutively, then terminate the conversation.",
    { response: say("I didn't follow. Once more, please?"), limit: 3 },
  ],
  [
    "Reply with this: I did not catch that. If it happens 4 times in a row, end the conversation.",
    { response: say("I did not catch that."), limit: 4 },
  ],
  [
    "Ask the user to rephrase, and give up after three misses.",
    { response: write("Ask the user to rephrase"), limit: 3 },
  ],
  [
    'Say "Again?". After three misses in a row, say "Bye." and end the chat.',
    { response: say("Again?"), limit: 3, farewell: say("Bye.") },
  ],
  ["Close the session after two consecutive failures", { response: REPHRASE, limit: 2 }],
  [
    'Say "Pardon, ${name}? Ring 555 0100."',
    {
      response: say(
        "Pardon, ",
        expect.objectContaining({
          operands: [
            {
              kind: "read",
              variable: expect.objectContaining({
                reference: expect.objectContaining({ owner: "main", name: "name" }),
              }),
            },
            { kind: "literal", value: "" },
          ],
        }),
        "? Ring 555 0100.",
      ),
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
  ["Close the chat after 1.5 hours of inactivity.", { closeAfter: 5400 }],
  [
    "After 20 seconds, ask: Still there? After another minute, close the chat.",
    { reminders: at(say("Still there?"), 20), closeAfter: 80 },
  ],
  [
    'After 30 seconds ask "Hi?". Wait 60 seconds, then end the chat.',
    { reminders: at(say("Hi?"), 30), closeAfter: 90 },
  ],
  [
    'After 30 s, say "Hi?" If the user does not reply within a minute, end the chat.',
    { reminders: at(say("Hi?"), 30), closeAfter: 90 },
  ],
  [
    "After 1 minute, remind the user. Two minutes later, end the chat.",
    { reminders: at(write("After 1 minute, remind the user."), 60), closeAfter: 180 },
  ],
  [
    'After 1 minute of silence, send "Hello?". After 5 min, say "Bye, 2 u." and end the chat.',
    { reminders: at(say("Hello?"), 60), closeAfter: 300, farewell: say("Bye, 2 u.") },
  ],
  [
    'Ask "Still there?" every minute, up to 3 times, then end the chat.',
    { reminders: at(say("Still there?"), 60, 120, 180), closeAfter: 240 },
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
  ["fallback", "Give up after 2.5 tries.", "policy-unclear"],
  ["fallback", "Ask the user to rephrase twice.", "policy-unclear"],
  ["fallback", "Ask the user to rephrase, and never end the chat.", "policy-unclear"],
  ["fallback", "Ask the user to rephrase up to 2 times, then end the chat.", "policy-unclear"],
  ["fallback", 'Say "Pardon?" or "Come again?"', "policy-unclear"],
  ["fallback", 'Say "Sorry" and list the topics you cover.', "policy-unclear"],
  ["fallback", "Say 'menu' to start again.", "policy-unclear"],
  ["fallback", "Escalate to human_desk.", "policy-unclear"],
  ["fallback", "Hand the user over to a person.", "policy-unclear"],
  ["fallback", "Tell the user about human_desk.", "policy-unclear"],
  ["fallback", "Say: Sorry. If it keeps happening, hang up.", "policy-unclear"],
  ["fallback", 'Give up after 3 misses. Say "Bye."', "policy-unclear"],
  ["exit", "Thank you, goodbye!", "policy-unclear"],
  ["exit", "End the chat when the user is silent.", "policy-unclear"],
  ["exit", "After 5 minutes, say goodbye.", "policy-unclear"],
  ["exit", "After 1 minute, say: Bye and end the chat.", "policy-unclear"],
  ["exit", "After 200 hours, end the chat.", "policy-unclear"],
  ["exit", 'After 2 minutes, say "A". After 1 minute, say "B".', "policy-unclear"],
  ["exit", 'After 1 minute, end the chat. After 2 minutes, say "B".', "policy-unclear"],
  ["exit", 'Ask "A" every minute, up to 21 times, then end the chat.', "policy-unclear"],
  ["exit", 'After 5 s, say "A". Ask "B" every minute, up to 2 times, then end the chat.', "policy-unclear"],
  ["fallback", "Apologise and ".repeat(300), "policy-unclear"],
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
  ["fallback", "Politely decline and steer back to banking.", "policy-unclear"],
  ["fallback", "Admit you don't know.", "policy-unclear"],
  ["fallback", 'Never say "error".', "policy-unclear"],
  ["fallback", "Sorry. Hang up after three misses.", "policy-unclear"],
  ["fallback", "连续3次失败后结束对话", "policy-unclear"],
  ["fallback", "Please apologize and ask for clarification.", "policy-unclear"],
  ["fallback", "Encourage them to rephrase.", "policy-unclear"],
  ["fallback", "The assistant apologizes.", "policy-unclear"],
  ["fallback", "Timeout: 5 minutes", "policy-unclear"],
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
