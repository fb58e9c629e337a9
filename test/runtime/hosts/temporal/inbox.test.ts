import { expect, test } from "vitest";
import { Inbox } from "../../../../runtime/hosts/temporal/workflows/inbox.js";

const asked = (id, about) => ({ id, about, prompt: "Well?", parcel: `parcels/${id}` });

/** An inbox whose owner has been told that this question has no answer now. */
function putOff(question) {
  const told = [];
  const inbox = new Inbox([], ({ text }) => told.push(text) > 0);
  inbox.ask(question);
  inbox.answer({ id: question.id, text: null });
  return { inbox, told };
}

test("an answer that comes after the default was taken does not wake a run that waits for another", () => {
  const { inbox } = putOff(asked("1#1", "input"));
  inbox.answer({ id: "1#1", text: "too late" });
  inbox.ask(asked("2#1", "approval"));
  inbox.answer({ id: "2#1", text: null });
  inbox.pauseFor(["2#1"]);
  expect(inbox.hasAnswer).toBe(false);
  expect(inbox.unanswered).toMatchObject([{ id: "2#1" }]);
});

test.for([
  ["input", "Ada"],
  ["approval", "yes"],
  ["doubt", "repeat"],
])("an answer that comes while the run is pausing reaches the next owner once: %s", ([about, text]) => {
  const { inbox, told } = putOff(asked("1#1", about));
  inbox.answer({ id: "1#1", text });
  inbox.pauseFor(["1#1"]);
  expect(inbox.hasAnswer).toBe(true);
  new Inbox(inbox.all, (answer) => told.push(answer.text) > 0).ask(asked("1#1", about));
  expect(told).toEqual([null, text]);
});

test("a stored answer names a payload, and nothing else in the store", () => {
  const { inbox } = putOff(asked("1#1", "input"));
  expect(inbox.answer({ id: "1#1", text: "../other/journal/1", isStored: true })).toContain("no answer");
  expect(inbox.answer({ id: "1#1", text: `parcels/${"0".repeat(32)}`, isStored: true })).toBeUndefined();
});
