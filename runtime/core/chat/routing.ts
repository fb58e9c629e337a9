/** Whichever agent's call reads a message also asks what else the message wants, so repair needs no call of its own. */

import { promptText } from "../prompt.js";
import { closedObject } from "../steps/reply-format.js";
import { isList, isMap, mapOf, type Value, type ValueMap } from "../values/value.js";
import { citedDraft, withSources, numbered, retrieve } from "./agents/kb.js";
import { ask, FIELD, json, oneOf, sharedArgs, someOf, textIn, valuesFor, type Part } from "./ask.js";
import type { Agent, EnsembleAgent, LlmAgent, Passage } from "./definition.js";
import { isWriting, mayPauseLater, type Draft } from "./drafts.js";
import { offeredSpecOf } from "./functions.js";
import { mergeGuardrails } from "./guardrails.js";
import { languageParts, noteLanguage } from "./language.js";
import type { PausedTask } from "./memory.js";
import { PROMPTS } from "./prompts.js";
import { argsOf, calledFlows, staleCellsOf } from "./extraction.js";
import { valueRules } from "./slots.js";
import { routersOf, scriptOf, taskOf } from "./stack.js";
import type { Turn } from "./turn.js";

/** The most characters of a member's function signatures that the routing call shows. */
const MAX_SIGNATURES_LENGTH = 2000;

/** One thing that a message asks of an ensemble's member. */
export interface Request {
  readonly member: Agent;
  readonly data?: Value;
  /** The member's own answer, or its first `calls`, if the call that chose it wrote that too. */
  readonly answer?: ValueMap;
}

/** What a message wants of the chatbot as a whole. */
export type Action =
  | { readonly kind: "exit"; readonly owner: Agent }
  | { readonly kind: "withdraw" }
  /** `text` is the reply, if the model has written it. */
  | { readonly kind: "person" | "amend" | "fallback"; readonly text: string };

/** A member as a model is offered it. */
interface Candidate {
  readonly member: Agent;
  readonly passages: readonly Passage[];
  /** Whether the routing call may write its reply too. */
  readonly isMerged: boolean;
  /** Its functions, if the routing call may choose its first calls too. */
  readonly signatures: readonly ValueMap[];
}

/** A member that has the message, or has finished since it came, does not get it again. */
export function candidatesIn(turn: Turn, { members }: EnsembleAgent): Agent[] {
  const { active } = turn;
  const served = servedBy(turn);
  return members
    .filter((name) => !served.has(name))
    .map((name) => turn.registry.agent(name))
    .filter((member) => !active.includes(member));
}

/** The ensemble's own call, for a message that no member holds. */
export async function route(turn: Turn, ensemble: EnsembleAgent): Promise<void> {
  const intro = [PROMPTS.router, ensemble.description && `The chatbot: ${ensemble.description}`];
  const answer = await readMessage(turn, ensemble, [{ text: intro.filter(Boolean).join("\n") }]);
  if (turn.progress.action?.kind !== "fallback") turn.sayWritten(textIn(answer, "reply"));
}

/** Asks the reader's own questions, and records the message's requests and action in the turn's progress. */
export async function readMessage(
  turn: Turn,
  reader: Agent,
  own: readonly Part[],
  send: (parts: readonly Part[]) => Promise<ValueMap> = (parts) => ask(turn, reader.name, parts),
): Promise<ValueMap> {
  const routes = isRouted(turn);
  const candidates = routes ? await candidatesFor(turn, reader) : [];
  const others = routes
    ? [...requestParts(turn, reader, candidates), ...actionParts(turn, reader), ...languageParts(turn)]
    : [];
  const guardrails = await mergeGuardrails(turn);
  const answer = await send([...guardrails.parts, ...own, ...others]);
  await guardrails.applyVerdict(answer);
  if (routes) record(turn, candidates, answer);
  return answer;
}

/** Asks the reader's own questions, and not what else the message wants. */
export async function askOnly(turn: Turn, { name }: Agent, parts: readonly Part[]): Promise<ValueMap> {
  const guardrails = await mergeGuardrails(turn);
  const answer = await ask(turn, name, [...guardrails.parts, ...parts, ...languageParts(turn)]);
  await guardrails.applyVerdict(answer);
  noteLanguage(turn, answer);
  return answer;
}

/** Whether an LLM agent's call can list other agents. */
export function hasCandidates(turn: Turn): boolean {
  return isRouted(turn) && routersOf(turn).some((ensemble) => candidatesIn(turn, ensemble).length > 0);
}

/** A guardrail or a policy's agent deals with the message alone. */
function isRouted({ isOpening, nestedBase }: Turn): boolean {
  return !isOpening && nestedBase === undefined;
}

function servedBy({ progress }: Turn): Map<string, string> {
  const names = [
    ...progress.chosen,
    ...progress.paused,
    ...progress.requests.map(({ member }) => member.name),
  ];
  const finished = [...progress.finished].map(
    ([name, outcome]) => [name, progress.declinedBy.has(name) ? PROMPTS.notItsTask : outcome] as const,
  );
  return new Map([...names.map((name) => [name, "under way"] as const), ...finished]);
}

async function candidatesFor(turn: Turn, reader: Agent): Promise<Candidate[]> {
  const isMerging = turn.shared.method === "merging";
  const [task] = taskOf(turn);
  const members = routersOf(turn).flatMap((ensemble) => [
    ...candidatesIn(turn, ensemble),
    ...(reader.kind === "flow" && task?.agent === reader.name && reader.args ? [reader] : []).filter(
      ({ name }) => ensemble.members.includes(name),
    ),
  ]);
  // A task that was open glances under every method. One that was chosen for the message has had it routed.
  const glances = reader.kind === "ensemble" ? isMerging : turn.progress.chosen.size === 0;
  // An LLM agent talks freely, so it sees no other agent's instructions.
  const merges = isMerging && glances && reader.kind !== "llm";
  const candidates: Candidate[] = [];
  for (const member of new Set(members)) {
    const isMerged = merges && member.kind === "llm" && !member.script && !isPaused(turn, member);
    candidates.push({
      member,
      passages: glances && member.kind === "kb" ? await retrieve(turn, member, "glance") : [],
      isMerged,
      signatures: isMerged ? await signaturesOf(turn, member) : [],
    });
  }
  return candidates;
}

async function signaturesOf(turn: Turn, { uses = [] }: LlmAgent): Promise<ValueMap[]> {
  const specs = await Promise.all(uses.map((name) => offeredSpecOf(turn, name)));
  const signatures = specs.map(({ name, description, parameters }) => {
    const { type: _, additionalProperties: __, ...rest } = parameters;
    return { name, description, ...rest };
  });
  return json(signatures).length <= MAX_SIGNATURES_LENGTH ? signatures : [];
}

function isPaused({ memory }: Turn, { name }: Agent): boolean {
  return memory.paused.some(({ agent, ensemble }) => agent === name && ensemble !== undefined);
}

/** The paused tasks that a message may cancel. A second one of an agent is numbered. */
function cancellable({ memory }: Turn, candidates: readonly Candidate[]): Map<string, PausedTask> {
  return new Map(
    candidates.flatMap(({ member: { name } }) =>
      memory.paused
        .filter(({ agent, ensemble }) => agent === name && ensemble !== undefined)
        .map((task, index) => [index === 0 ? name : `${name} ${index + 1}`, task] as const),
    ),
  );
}

function requestParts(turn: Turn, reader: Agent, candidates: readonly Candidate[]): Part[] {
  const routers = routersOf(turn);
  const served = [...servedBy(turn)].filter(
    ([name]) => name !== reader.name && routers.some(({ members }) => members.includes(name)),
  );
  const servedLines = served.length > 0 ? [`${PROMPTS.served} ${json(mapOf(served))}`] : [];
  if (candidates.length === 0) return servedLines.map((text) => ({ text }));

  const args = candidates.flatMap((each) => Object.keys(shownArgs(turn, reader, each)));
  const filled = candidates.flatMap(({ member, isMerged }) =>
    takesData(member) || isMerged ? [member, ...calledFlows(turn, [member])] : [],
  );
  const passages = Math.max(...candidates.map((each) => each.passages.length));
  const merges = candidates.some(({ isMerged }) => isMerged);
  const callable = [
    ...new Set(candidates.flatMap(({ signatures }) => signatures.map((each) => textIn(each, "name")))),
  ];
  const call = closedObject({ name: oneOf(callable), arguments: { type: "object" } });
  const knowing = candidates.flatMap((each) =>
    each.member.kind === "kb" && !each.passages[0]?.isOfAll ? json(each.member.name) : [],
  );
  const properties = {
    agent: oneOf(candidates.map(({ member }) => member.name)),
    ...(args.length > 0 && { data: valuesFor(args) }),
    ...(callable.length > 0 && { calls: { type: "array", items: call } }),
    ...(passages > 0 && { sources: someOf(passages) }),
    ...((merges || passages > 0) && { bot: FIELD.text }),
    ...(merges && { status: oneOf(["running", "complete"]) }),
  };
  const lines = [
    PROMPTS.agents,
    ...candidates.map((each) => describe(turn, reader, each)),
    ...servedLines,
    ...routers.flatMap(({ strategy }) => (strategy ? `Choose by this strategy: ${strategy}` : [])),
    reader.kind === "ensemble" ? PROMPTS.requests : `${PROMPTS.requests} ${PROMPTS.otherRequests}`,
    reader.kind === "llm" && PROMPTS.nextStep,
    knowing.length > 0 && `${PROMPTS.mayKnow} ${knowing.join(", ")}`,
    merges && PROMPTS.merged,
    callable.length > 0 && PROMPTS.calls,
    passages > 0 && PROMPTS.passages,
    args.length > 0 && PROMPTS.chosenArgs,
  ];
  const rules = args.length > 0 ? valueRules(turn, [...new Set(filled)]) : [];
  const items = { type: "object", properties, required: ["agent"], additionalProperties: false };
  const draft = reader.kind === "ensemble" && passages > 0 ? routedDraft(turn, candidates) : undefined;
  const tasks = cancellable(turn, candidates);
  const paused = [...tasks].map(([name, { stack, data = {} }]) =>
    stack.length > 0 ? json(name) : `${json(name)} (not begun, asked for with ${json(data)})`,
  );
  const cancelled = { type: "array", items: oneOf([...tasks.keys()]) };
  return [
    { text: lines.filter(Boolean).join("\n"), rules, fields: { requests: { type: "array", items } }, draft },
    ...(merges ? sharedArgs(turn) : []),
    ...(paused.length > 0
      ? [{ text: `${PROMPTS.cancelled} ${paused.join(", ")}`, fields: { cancelled } }]
      : []),
  ];
}

/** Only a KB agent's answer to the first request is sure to be said. A later request would put off an LLM agent's question. */
function routedDraft(turn: Turn, candidates: readonly Candidate[]): Draft | undefined {
  const { memory, progress } = turn;
  if (memory.paused.length > 0 || progress.action || mayPauseLater(turn, true)) return undefined;
  return (answer, format) => {
    const [item] = isList(answer["requests"]) ? answer["requests"] : [];
    if (!isMap(item) || !isWriting("requests", answer, format, "reply")) return undefined;
    const { passages = [] } = candidates.find(({ member }) => member.name === item["agent"]) ?? {};
    const cited = citedDraft(item, passages);
    return cited && [textIn(answer, "reply"), ...cited];
  };
}

function describe(turn: Turn, reader: Agent, candidate: Candidate): string {
  const { member, passages, isMerged, signatures } = candidate;
  const note = member === reader ? PROMPTS.sameTask : isPaused(turn, member) && PROMPTS.pausedTask;
  const args = shownArgs(turn, reader, candidate);
  const merged = member.kind === "llm" && isMerged ? member : undefined;
  return json({
    name: member.name,
    ...(member.description && member !== reader && { description: member.description }),
    ...(note && { note }),
    ...(merged && { instructions: promptText(turn.scope.fill(merged.prompt)) }),
    ...(merged?.uses && { functions: signatures.length > 0 ? signatures : merged.uses }),
    ...(Object.keys(args).length > 0 && { args }),
    ...(passages.length > 0 && { passages: numbered(passages) }),
  });
}

/** Whether it begins with steps, which need their args and those of the flows that they call. */
function takesData(member: Agent): boolean {
  return member.kind !== "ensemble" && scriptOf(member) !== undefined;
}

/** As they will be when the member starts. An LLM agent talks freely, so it sees no other agent's values. */
function shownArgs(turn: Turn, reader: Agent, { member, isMerged }: Candidate): ValueMap {
  if (!takesData(member) && !isMerged) return {};
  const stale = isPaused(turn, member) ? [] : staleCellsOf(turn, member);
  const isHidden = (arg: string): boolean => reader.kind === "llm" || stale.includes(`${member.name}.${arg}`);
  const { values } = argsOf(turn, [member], calledFlows(turn, [member]));
  return mapOf(Object.entries(values).map(([arg, value]) => [arg, isHidden(arg) ? null : value]));
}

function actionParts(turn: Turn, reader: Agent): Part[] {
  const owner = exitOwner(turn);
  const repliesItself = reader.kind === "llm" && turn.memory.stack.at(-1)?.state === null;
  const policy = reader.kind === "ensemble" ? reader.fallback?.response : undefined;
  const isWaiting = turn.memory.handOver !== undefined;
  const actions = {
    ...(owner && { exit: owner.exit?.when ?? PROMPTS.goodbye }),
    ...(isWaiting ? { person: PROMPTS.personAgain, withdraw: PROMPTS.withdraw } : { person: PROMPTS.person }),
    ...(canAmend(turn) && {
      amend: PROMPTS.amend + (turn.registry.definition.handOver ? "" : PROMPTS.nobody),
    }),
    fallback:
      policy && "write" in policy
        ? `${PROMPTS.miss}. Then "reply" follows this policy: ${json(turn.scope.fill(policy.write))}`
        : PROMPTS.miss,
  };
  const lines = Object.entries(actions).map(([action, when]) => `- "${action}": ${when}`);
  return [
    ...(isWaiting ? [{ text: PROMPTS.waiting }] : []),
    {
      text: [PROMPTS.action, ...lines].join("\n"),
      fields: { action: oneOf(["none", ...Object.keys(actions)]) },
    },
    ...(isWaiting || canAmend(turn)
      ? [{ text: PROMPTS.explanation, fields: { explanation: FIELD.text } }]
      : []),
    ...(repliesItself ? [] : [{ text: PROMPTS.aside, fields: { reply: FIELD.text } }]),
  ];
}

/** Whether a task that has acted has ended. Running it again with other values would repeat what it did. */
function canAmend({ memory, trialMember }: Turn): boolean {
  return [...memory.acted].some(
    (name) => name === trialMember?.name || !memory.stack.some(({ agent }) => agent === name),
  );
}

function exitOwner({ active }: Turn): Agent | undefined {
  return active.findLast(({ exit }) => exit !== undefined);
}

/** The choices are a closed set: a name that is not exactly a candidate's chooses nobody. */
function record(turn: Turn, candidates: readonly Candidate[], answer: ValueMap): void {
  const { progress } = turn;
  const [kind, owner] = [textIn(answer, "action"), exitOwner(turn)];
  const amends = kind === "amend" && canAmend(turn) && answer["status"] !== "correction";
  const items = (isList(answer["requests"]) ? answer["requests"] : []).filter(isMap);
  const requests = items.flatMap((item) => {
    const candidate = candidates.find(({ member }) => member.name === textIn(item, "agent"));
    return candidate && !(amends && turn.memory.acted.has(candidate.member.name))
      ? requestOf(candidate, item)
      : [];
  });
  progress.requests = [...distinct(requests), ...progress.requests];
  for (const { name } of routersOf(turn)) progress.routed.add(name);
  const { cancelled } = answer;
  if (isList(cancelled))
    progress.cancelled = [...cancellable(turn, candidates)].flatMap(([name, task]) =>
      cancelled.includes(name) ? task : [],
    );

  const text = textIn(answer, "explanation");
  if (kind === "exit" && owner) progress.action = { kind, owner };
  else if (amends) progress.action = { kind, text };
  else if (kind === "person") progress.action = { kind, text };
  else if (kind === "withdraw" && turn.memory.handOver) progress.action = { kind };
  else if (kind === "fallback" && requests.length === 0)
    progress.action ??= { kind, text: textIn(answer, "reply") };
  noteLanguage(turn, answer);
}

/** A flow's requests differ by their args, and a KB's by their answers. Any other agent reads the whole message once. */
function distinct(requests: readonly Request[]): Request[] {
  const byKey = new Map<string, Request>();
  for (const request of requests) {
    const { member, data = null, answer = null } = request;
    const key = json([member.name, member.kind === "flow" ? data : member.kind === "kb" ? answer : null]);
    const first = byKey.get(key);
    // An answer to one of two requests would leave the other out.
    byKey.set(key, first && member.kind === "llm" ? { ...first, answer: undefined } : (first ?? request));
  }
  return [...byKey.values()];
}

function requestOf({ member, passages, isMerged, signatures }: Candidate, item: ValueMap): Request {
  const cited = withSources(item, passages);
  if (cited) return { member, answer: { bot: cited } };
  const { calls, ...answer } = item;
  if (signatures.length > 0 && isList(calls) && calls.some(isMap)) return { member, answer: { calls } };
  if (isMerged && textIn(item, "bot")) return { member, answer };
  return takesData(member) ? { member, data: item["data"] ?? {} } : { member };
}
