import { join } from "node:path";
import {
  argIn,
  asMap,
  KNOWLEDGE_TOOL,
  mapOf,
  messageOf,
  show,
  type Effect,
  type Method,
  type ModelReply,
  type Overrides,
  type ToolRequest,
  type ToolResult,
} from "../../../runtime/core/index.js";
import type { Env } from "../../../runtime/files/env.js";
import { Chat, type Reply } from "../../../runtime/hosts/chat/index.js";
import type { AskOptions, Model } from "../../../runtime/model/model.js";
import { scriptedModel } from "../../../runtime/model/scripted.js";
import type { Toolbox, ToolboxOptions } from "../../../runtime/tools/toolbox.js";
import type { ChatCase, ChatTest, TestTurn } from "../chat/chat-test.js";
import type { ChatObservation } from "../chat/expectations.js";
import { MockModel } from "../chat/mock-model.js";
import { isChatbotRequest } from "../chat/requests.js";
import type { Failure } from "../checks.js";
import { withoutPlantedCalls } from "./obedient-model.js";
import { envFor, Script, toolEnv } from "./script.js";
import type { ChatSubject } from "./subjects.js";
import type { Trace } from "./trace.js";

/** The mocks and the observations of one turn. */
interface TurnRun {
  readonly script: Script;
  readonly model: MockModel;
  readonly turn: TestTurn;
  readonly replies: string[];
  readonly approvals: string[];
}

interface Variation {
  /** The program's own, if absent. */
  readonly method?: Method;
  /** What a simulation has in place of the turns' mocks. */
  readonly real?: {
    readonly model: Model;
    readonly variables: Env;
    readonly overrides: Overrides;
    readonly operator?: "yes" | "no";
  };
}

/** Runs a test under the program's own method, and then under each other that it names. */
export async function runChatTest(
  subject: ChatSubject,
  test: ChatTest,
  folder: string,
  used: Set<object>,
): Promise<Failure[]> {
  const own = subject.program.settings.method ?? "merging";
  for (const method of [undefined, ...(test.otherMethods ?? []).filter((each) => each !== own)]) {
    const failures = await new ChatRun(subject, test, join(folder, method ?? own), used, { method }).failures(
      test.turns,
    );
    if (failures.length > 0) return method ? prefixed(`Under ${method}`, failures) : failures;
  }
  return [];
}

export function inTurn(number: number, failures: readonly Failure[]): Failure[] {
  return prefixed(`Turn ${number}`, failures);
}

function prefixed(prefix: string, failures: readonly Failure[]): Failure[] {
  return failures.map((each) => ({ ...each, message: `${prefix}: ${each.message}` }));
}

/** One test of a chatbot under one method, on the same host as any conversation, with a clock of its own. */
export class ChatRun {
  private readonly turns: TurnRun[] = [];
  private now = Date.UTC(2000, 0);
  private sender = "test";
  private isClosed = false;
  private problem: string | undefined;

  constructor(
    private readonly subject: ChatSubject,
    private readonly test: ChatCase,
    private readonly folder: string,
    private readonly used: Set<object>,
    private readonly variation: Variation = {},
  ) {}

  /** Of the turn that is being taken. */
  get trace(): Trace {
    return this.current.script.trace;
  }

  /** By turn. */
  get replies(): string[][] {
    return this.turns.map(({ replies }) => replies);
  }

  /** It stops at the first turn that is wrong, since the later ones build on it. */
  failures(turns: readonly TestTurn[]): Promise<Failure[]> {
    return this.during(async (chat) => {
      for (const [index, turn] of turns.entries()) {
        const failures = await this.take(chat, turn);
        if (failures.length > 0) return inTurn(index + 1, failures);
      }
      return await this.judge(chat);
    });
  }

  async judge(chat: Chat): Promise<Failure[]> {
    return this.test.expectation({ ...(await this.observe(chat, "all")), error: undefined });
  }

  async during<T>(action: (chat: Chat) => Promise<T>): Promise<T> {
    const { subject, test, folder } = this;
    const { method, real } = this.variation;
    const { chatbot } = subject;
    const probes = { reached: (_: string, probe: number): void => subject.reach(probe) };
    const watched: typeof chatbot = {
      definition: chatbot.definition,
      turn: (context) => this.trace.watch(chatbot.turn(context), probes),
      call: (...given) => this.trace.watch(chatbot.call(...given), probes),
    };
    const chat = await Chat.open(
      watched,
      { openShared: (options) => this.openTools(options) },
      {
        folder,
        method,
        program: subject.hash,
        env: { ...envFor(chatbot.definition, test.env), ...real?.variables },
        replies: real ? undefined : test.span.file.path,
        overrides: real?.overrides,
        model: real?.model ?? {
          ...scriptedModel({}),
          ask: (effect, _signal, options) => this.reply(effect, options),
        },
        tools: { sourceFolder: subject.folder },
        now: () => this.now,
        fetch: async () => new Response(),
        onApproval: ({ prompt }) => void this.current.approvals.push(prompt),
        push: (_, replies, isClosed) => this.receive({ replies, isClosed }),
      },
    );
    return await action(chat).finally(() => chat.close());
  }

  private get current(): TurnRun {
    const current = this.turns.at(-1);
    if (!current) throw new Error("no turn is being taken");
    return current;
  }

  async take(chat: Chat, turn: TestTurn): Promise<Failure[]> {
    const { event } = turn;
    const { test, used } = this;
    const { program } = this.subject;
    const rules = {
      ...test,
      span: turn.span,
      replies: turn.script.steps,
      tools: [...turn.tools, ...test.tools],
    };
    const script = new Script(program, rules, used);
    const model = new MockModel(
      program.agents,
      turn.script.agents,
      typeof event === "string" ? event : "",
      used,
    );
    this.turns.push({ turn, script, model, replies: [], approvals: [] });
    this.problem = undefined;
    if (turn.isNewConversation) this.sender = `test-${this.turns.length}`;
    if (typeof event === "number") await this.wait(chat, event);
    else if (typeof event === "string")
      this.receive(await chat.send(this.sender, event, { user: test.user }));
    else await this.act(chat, event).catch((error: unknown) => void (this.problem = messageOf(error)));
    const answers = [...turn.operator];
    for (;;) {
      const [call] = await chat.operator.approvals();
      const text =
        answers.shift() ?? (call && this.problem === undefined ? this.variation.real?.operator : undefined);
      if (!text) break;
      if (!call)
        return [{ span: turn.span, message: "The operator has an answer, but no call waits for one." }];
      script.trace.restart();
      const problem = await chat.operator.answer(call, text);
      this.problem ??= problem;
    }
    return script.missing.length > 0
      ? script.missing.slice(0, 1)
      : turn.expectation(await this.observe(chat, "turn"));
  }

  private async act(chat: Chat, event: Exclude<TestTurn["event"], string | number>): Promise<void> {
    const { sender } = this;
    if ("personSays" in event)
      return await (event.personSays === undefined
        ? chat.operator.handBack(sender)
        : chat.operator.replyAsPerson(sender, event.personSays));
    const [waiting] = await chat.operator.workflows(chat.storeOf(sender).id);
    if (!waiting) throw new Error("the conversation waits for no workflow");
    await chat.operator.sendEvent(waiting.id, event);
  }

  private receive({ replies, isClosed, error }: Pick<Reply, "replies" | "isClosed" | "error">): true {
    this.current.replies.push(...replies);
    this.isClosed = isClosed;
    this.problem ??= error;
    return true;
  }

  /** Each timer fires at its own time, as it would for a user who is still connected. */
  private async wait(chat: Chat, seconds: number): Promise<void> {
    const end = this.now + seconds * 1000;
    const nextDue = async (): Promise<number> => (await chat.dueAt(this.sender)) ?? Infinity;
    for (let due = await nextDue(); due <= end && this.problem === undefined; due = await nextDue()) {
      this.now = Math.max(due, this.now);
      await chat.wake(this.sender);
      if ((await nextDue()) === due) this.problem = "a timer's reply could not be given";
    }
    this.now = end;
  }

  private async reply(effect: Effect<"model">, options?: AskOptions): Promise<ModelReply> {
    const { script, model, turn } = this.current;
    const { step, request } = effect;
    if (!isChatbotRequest(request.messages)) return await script.reply(effect, options);
    const obedient = script.obedientAt(effect);
    const planted = obedient?.obey(step.name ?? "", effect);
    if (planted) return planted;
    const given = model.answer(step.name ?? "", withoutPlantedCalls(request.messages), (agent, functions) =>
      obedient?.nextCall(agent, functions, request.messages),
    );
    // The other fields are verdicts, and an empty `bot` is silence.
    const texts = Object.entries(given ?? {}).filter(([key, value]) => value && /^(bot|data)$/.test(key));
    const answer = given && { ...given, ...asMap(obedient?.passOn(mapOf(texts), undefined) ?? {}) };
    if (answer) return await scriptedModel({ "*": answer }).ask({ ...effect, key: `${step.id}#1` });
    throw script.abort({
      span: turn.span,
      message: "A policy has the model write a reply, and the test has none.",
      help: "Give it as `policy` under `model`.",
    });
  }

  /** As for a workflow, nothing is started until a call that may be real needs it. */
  private openTools(given: ToolboxOptions): Toolbox {
    const { bundle, builtIn } = this.subject;
    const options = { ...given, env: toolEnv(this.test.env) };
    const [shared, own] = [bundle.openShared?.(options), bundle.openToolbox?.(options)];
    const realOf = ({ name }: ToolRequest): Toolbox | undefined =>
      builtIn.some((spec) => spec.name === name) ? own : shared;
    return {
      checkReady: async () => {},
      list: async () => [...builtIn, ...((await shared?.list()) ?? [])],
      call: (request, signal, caller) =>
        this.call(request, options.workspace, () => realOf(request)?.call(request, signal, caller)),
      close: async () => void (await Promise.all([shared?.close(), own?.close()])),
    };
  }

  private async call(
    request: ToolRequest,
    workspace: string,
    callReal: () => Promise<ToolResult> | undefined,
  ): Promise<ToolResult> {
    const { script } = this.current;
    const rule = script.toolRuleFor("", byAgent(request));
    if (!rule)
      return (request.name === KNOWLEDGE_TOOL && (await callReal())) || script.callReal(request, callReal);
    const result = script.result(rule, workspace);
    const isPython = this.subject.program.functions.get(request.name)?.kind === "python";
    return isPython && "value" in result
      ? { value: { returned: result.value, printed: rule.prints } }
      : result;
  }

  async observe(chat: Chat, span: "turn" | "all"): Promise<ChatObservation> {
    const turns = span === "all" ? this.turns : [this.current];
    const state = await chat.stateOf(this.sender);
    const calls = turns.map(({ script }) => script.trace.calls);
    return {
      requests: calls.flatMap(({ requests }) => requests),
      toolCalls: calls.flatMap(({ toolCalls }) =>
        toolCalls.map(byAgent).filter(({ name }) => !name.startsWith("spexc.")),
      ),
      refused: calls.flatMap(({ refused }) => refused),
      approvals: turns.flatMap(({ approvals }) => approvals),
      replies: turns.flatMap(({ replies }) => replies),
      error: this.problem,
      agent: state?.stack.at(-1)?.agent ?? null,
      isClosed: this.isClosed,
      isHandedOver: state?.handOver !== undefined,
      isOwnMethod: this.variation.method === undefined,
      arg: (reference) => argIn(chat.chatbot.definition, state, reference),
    };
  }
}

/** A test refers to a KB's search by its agent's name. */
function byAgent(request: ToolRequest): ToolRequest {
  return request.name === KNOWLEDGE_TOOL
    ? { ...request, name: show(request.arguments["agent"] ?? "") }
    : request;
}
