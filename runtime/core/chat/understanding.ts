/** What a script needs to know of a message. One call finds its args, the tests ahead, and what else it wants. */

import { isSame } from "../values/compare.js";
import { isList, isMap, lookUp, type Value, type ValueMap } from "../values/value.js";
import { json, oneOf, someOf, textIn, type Part } from "./ask.js";
import { goOnWithoutActing, noticesChange } from "./changed-answer.js";
import { changedCells, fillsMissing, goBack, noteAnswer, refuse, staleMark } from "./corrections.js";
import type { Agent, Test } from "./definition.js";
import { calledFlows, clearReplaced, dataParts, storeData } from "./extraction.js";
import type { Activation } from "./memory.js";
import { cancel } from "./policies.js";
import { DEFAULT_REPLIES, PROMPTS } from "./prompts.js";
import { askOnly, readMessage } from "./routing.js";
import { askAgain, hasTestsAhead, interrupt, routersOf, scriptOf, taskOf, type Next } from "./stack.js";
import type { Turn } from "./turn.js";

/** The tests that a call asks about, by their wording. */
type OpenTests = readonly (readonly [wording: string, test: Test])[];

const ENDS_IN_QUESTION = /[?？؟]$/;

/** Reads the message that a `user` step was waiting for. Returns nothing if it is an answer, and the steps go on. */
export async function readAnswerTo(
  turn: Turn,
  agent: Agent,
  activation: Activation,
): Promise<Next | undefined> {
  const { memory, progress, registry } = turn;
  const { question = [], intro } = activation;
  // The user has now seen the lines that led up to the question.
  activation.question &&= question.filter((line) => line === question.at(-1) || !intro?.includes(line));
  const confirms = hasTestsAhead(registry, activation);
  const task = taskOf(turn).map((each) => registry.agent(each.agent));
  const flows = task.filter(({ kind }) => kind === "flow").toReversed();
  const callees = calledFlows(turn, flows);
  const data = dataParts(turn, flows, callees);
  if (!confirms && !canBeLeft(turn, agent)) return void noteAnswer(turn, question, true);

  const isAsked = isLastAsked(turn, question);
  const tests = testsAhead(turn, agent, activation, data.length > 0);
  const answer = await readMessage(turn, agent, [
    introOf(task, question),
    ...data,
    ...testParts(turn, agent, tests, data.length > 0),
    statusPart(
      flows.some((flow) => Object.values(turn.scope.valuesOf(flow)).some((value) => value !== null)),
      tests.length > 0,
    ),
  ]);
  const isLater = textIn(answer, "status") === "later";
  const status = isLater ? "neither" : textIn(answer, "status");
  const reply = progress.action?.kind === "fallback" ? "" : textIn(answer, "reply");
  turn.sayWritten(reply);
  if (status === "quit") return cancel(turn);

  const before = new Map(memory.args);
  const problems = storeData(turn, flows, callees, answer["data"]);
  dropOwnRequests(turn, agent, status);
  for (const problem of problems) turn.say(problem);
  // An invalid value leaves the question open, unless the message also gives what the steps were missing.
  const isValid = problems.length === 0 || (!confirms && status !== "neither" && fillsMissing(turn));
  if (isValid) clearReplaced(turn, flows, answer["data"]);
  const changed = changedCells(before, memory.args);
  const fills = changed.some((cell) => !before.has(cell));
  const isAnswer = status !== "neither" && status !== "correction" && isValid;
  const takesBranch = isList(answer["holds"]) && answer["holds"].length > 0;
  const givesValue = !confirms && fills && isValid && status !== "neither";
  if (givesValue || (isAnswer && !confirms)) noteAnswer(turn, question, true);

  // A lone value that answers the question was asked for, even if it replaces one that the steps have read.
  const replaces = changed.some((cell) => before.has(cell));
  const editsList = confirms && changed.some((cell) => isList(before.get(cell) ?? null));
  const goesOn = isAnswer && (!confirms || isAsked);
  const corrects = goesOn
    ? editsList || (status !== "another" && replaces && (takesBranch || fills))
    : changed.length > 0;
  const outcome = corrects ? goBack(turn, before) : "unused";
  if (outcome === "rewound") {
    // The user has answered too, and should know why the question comes again.
    if (editsList && takesBranch && status === "correction") turn.say(DEFAULT_REPLIES.checkChange);
    // What else the message asks for may change the answer, so it comes before the question.
    progress.isInterrupted = progress.requests.length > 0;
    return "continue";
  }
  if (outcome === "blocked" && (takesBranch || !goesOn)) {
    if (await noticesChange(turn, agent, before)) return void storeTests(turn, tests, {});
    refuse(turn, before);
    return askAgain(turn);
  }
  if (status === "correction" && !givesValue && problems.length === 0) {
    // The model has asked what the new value is.
    if (!corrects && reply) return "wait";
    if (corrects) turn.say(DEFAULT_REPLIES.corrected);
  }
  if (!goesOn && !givesValue) {
    if (isLater && !reply) turn.say(DEFAULT_REPLIES.later);
    // A question of the model's own must be the only one.
    const asksBack = ENDS_IN_QUESTION.test(reply) && problems.length === 0;
    if (!isLater && !asksBack) return interrupt(turn);
    progress.isInterrupted = true;
    return "wait";
  }
  if (confirms) noteAnswer(turn, question, false);
  if (progress.action?.kind === "fallback") progress.action = undefined;
  storeTests(turn, tests, answer);

  const { mark } = staleMark(turn, before);
  if (!confirms || !replaces || (!mark && taskOf(turn)[0]?.marks)) return undefined;
  const next = await goOnWithoutActing(turn, mark?.calls ?? []);
  if (next) return next;
  if (goBack(turn, before) === "rewound") return "continue";
  refuse(turn, before);
  return askAgain(turn);
}

/** Fills in the args of a flow that starts. A call is needed only if no earlier one has asked for them. */
export async function readArgs(turn: Turn, agent: Agent, activation: Activation): Promise<void> {
  const { progress } = turn;
  if (agent.kind !== "flow" || !agent.args || turn.isOpening || progress.replay) return;
  const prepared = progress.extracted.get(agent.name);
  if (prepared) for (const problem of storeData(turn, [agent], [], prepared)) turn.say(problem);
  else await readAtStart(turn, agent, activation, false);
}

/** Reads the message for an agent that has not asked anything. In a trial, returns whether the message is for it. */
export async function readAtStart(
  turn: Turn,
  agent: Agent,
  activation: Activation,
  isTrial: boolean,
): Promise<boolean> {
  const flows = agent.kind === "flow" ? [agent] : [];
  const callees = calledFlows(turn, flows);
  const data = dataParts(turn, flows, callees);
  const tests = testsAhead(turn, agent, activation, data.length > 0);
  const parts = [introOf([agent], []), ...data, ...testParts(turn, agent, tests, data.length > 0)];
  const relevance = { text: PROMPTS.relevance, fields: { status: oneOf(["running", "quit"]) } };
  const answer = isTrial
    ? await readMessage(turn, agent, [...parts, relevance])
    : await askOnly(turn, agent, parts);
  // Steps may have side effects at once, so only a clear yes chooses them.
  const wouldRepeat = turn.progress.action?.kind === "amend" && turn.memory.acted.has(agent.name);
  if (isTrial && (textIn(answer, "status") !== "running" || wouldRepeat)) return false;
  if (isTrial) turn.sayWritten(textIn(answer, "reply"));
  for (const problem of storeData(turn, flows, callees, answer["data"])) turn.say(problem);
  if (isTrial) dropOwnRequests(turn, agent, "answer");
  storeTests(turn, tests, answer);
  return true;
}

/** Whether a test holds. If no call has decided it yet, one decides all those ahead. */
export async function decide(turn: Turn, agent: Agent, activation: Activation, test: Test): Promise<boolean> {
  if (resultOf(turn, test) === undefined) {
    const tests = testsAhead(turn, agent, activation, false, test);
    const parts = [introOf([agent], []), ...testParts(turn, agent, tests, false)];
    storeTests(turn, tests, await askOnly(turn, agent, parts));
  }
  return resultOf(turn, test) === true;
}

/** With no args, no other agent to turn to and no policy, a step that waits takes any message, and needs no model. */
function canBeLeft(turn: Turn, agent: Agent): boolean {
  if (agent.kind === "ensemble") return false;
  const hasPolicy = agent.fallback !== undefined || turn.active.some(({ exit }) => exit !== undefined);
  return hasPolicy || routersOf(turn).length > 0 || (agent.kind === "flow" && agent.args !== undefined);
}

/** A yes after a reminder or an aside may answer that instead, and one that came before the question answers another. */
function isLastAsked({ memory, progress }: Turn, question: readonly string[]): boolean {
  const last = memory.transcript.findLast(({ role }) => role === "bot");
  return (
    question.length === 0 || (!progress.isEarly && last?.role === "bot" && last.text === question.at(-1))
  );
}

/** A request for the task itself is a second one only if it comes with an answer, and has other values. */
function dropOwnRequests(turn: Turn, agent: Agent, status: string): void {
  const { progress } = turn;
  const current = turn.scope.valuesOf(agent);
  const isNew = (data: Value = null): boolean =>
    isMap(data) &&
    Object.entries(data).some(
      ([arg, value]) => value !== null && !isSame(lookUp(current, arg) ?? null, value),
    );
  progress.requests = progress.requests.filter(
    ({ member, data }) =>
      member !== agent || (status !== "neither" && status !== "correction" && isNew(data)),
  );
}

function introOf(task: readonly Agent[], question: readonly string[]): Part {
  const steps = task.flatMap(({ description }) => (description ? json(description) : []));
  const lines = [
    PROMPTS.reader,
    `The chatbot's task: ${steps.join(", and within that ") || json(task.at(-1)?.name ?? "")}`,
    ...(question.length > 0 ? [`${PROMPTS.question} ${json(question.join("\n"))}`] : []),
  ];
  return { text: lines.join("\n") };
}

function statusPart(hasValues: boolean, hasTests: boolean): Part {
  const statuses = Object.entries(PROMPTS.answerStatuses).filter(
    ([status]) => hasValues || (status !== "correction" && status !== "another"),
  );
  return {
    text: [
      PROMPTS.answerStatus,
      ...statuses.map(([status, when]) => `- "${status}": ${when}.`),
      ...(hasTests ? [PROMPTS.statementsFirst] : []),
    ].join("\n"),
    fields: { status: oneOf(statuses.map(([status]) => status)) },
  };
}

export function testsAhead(
  turn: Turn,
  agent: Agent,
  { state }: Activation,
  extracts: boolean,
  also?: Test,
): OpenTests {
  const { tests = {}, expects = {} } = scriptOf(agent) ?? {};
  const ahead = [
    ...(lookUp(expects, state ?? "") ?? []).flatMap((name) => lookUp(tests, name) ?? []),
    ...(also ? [also] : []),
  ]
    // Prose may quote an arg that this very call is about to change.
    .filter((test) => !(extracts && "prose" in test && typeof test.prose !== "string"))
    .filter((test) => resultOf(turn, test) === undefined);
  return [...new Map(ahead.map((test) => [wordingOf(turn, test), test]))];
}

export function testParts({ scope }: Turn, agent: Agent, tests: OpenTests, showsArgs: boolean): Part[] {
  if (tests.length === 0) return [];
  const needsArgs = !showsArgs && agent.args && tests.some(([, test]) => "prose" in test);
  const lines = tests.map(([wording], index) => `${index + 1}. ${wording}`);
  return [
    ...(needsArgs ? [{ text: `Its args: ${json(scope.valuesOf(agent))}` }] : []),
    { text: [PROMPTS.tests, ...lines].join("\n"), fields: { holds: someOf(tests.length) } },
  ];
}

function storeTests(turn: Turn, tests: OpenTests, { holds }: ValueMap): void {
  const numbers = isList(holds) ? holds.map(Number) : [];
  for (const [index, [wording, test]] of tests.entries())
    resultsFor(turn, test).set(wording, numbers.includes(index + 1));
}

function resultOf(turn: Turn, test: Test): boolean | undefined {
  return turn.isOpening && "claims" in test ? false : resultsFor(turn, test).get(wordingOf(turn, test));
}

function wordingOf({ scope }: Turn, test: Test): string {
  return "claims" in test ? `${PROMPTS.claims} ${json(test.claims)}` : json(scope.fill(test.prose));
}

function resultsFor({ progress }: Turn, test: Test): Map<string, boolean> {
  return "claims" in test ? progress.intentResults : progress.proseResults;
}
