import type { Chatbot } from "../../../compiler/3-ir/chatbot/index.js";
import {
  argIn,
  KNOWLEDGE_TOOL,
  PROMPTS,
  show,
  textOf,
  type Effect,
  type Method,
  type ModelReply,
  type ToolRequest,
  type ToolResult,
  type ToolSpec,
} from "../../../runtime/core/index.js";
import { Conversation } from "../../../runtime/hosts/chat/conversation.js";
import { Chat } from "../../../runtime/hosts/chat/index.js";
import { ConversationStore } from "../../../runtime/hosts/chat/store.js";
import { Secrets } from "../../../runtime/journal/secrets.js";
import { scriptedModel } from "../../../runtime/model/scripted.js";
import { localStore } from "../../../runtime/storage/folder.js";
import type { Toolbox, ToolboxOptions } from "../../../runtime/tools/toolbox.js";
import type { LoadedChatbot } from "../../system/load.js";
import type { ChatTest, TestTurn } from "../chat/chat-test.js";
import type { ChatObservation } from "../chat/expectations.js";
import { MockModel } from "../chat/mock-model.js";
import type { Calls, Failure } from "../checks.js";
import { envFor, Script, toolEnv } from "./script.js";
import { Trace } from "./trace.js";

/** A chatbot that was built with probes, and with no URL in it. */
export interface ChatSubject extends LoadedChatbot {
  readonly program: Chatbot;
  readonly folder: string;
  readonly builtIn: readonly ToolSpec[];
  reach(probe: number): void;
}

/** The mocks and the observations of one turn. */
interface TurnRun {
  readonly script: Script;
  readonly model: MockModel;
  readonly turn: TestTurn;
  readonly trace: Trace;
  readonly replies: string[];
}

const SENDER = "test";

/** One test of a chatbot under one method, on the same host as any conversation, with a clock of its own. */
export class ChatRun {
  readonly used = new Set<object>();
  private readonly turns: TurnRun[] = [];
  private now = Date.UTC(2000, 0);
  private isClosed = false;
  private problem: string | undefined;

  constructor(
    private readonly subject: ChatSubject,
    private readonly test: ChatTest,
    private readonly folder: string,
    /** The program's own, if absent. */
    private readonly method?: Method,
  ) {}

  /** It stops at the first turn that is wrong, since the later ones build on it. */
  async failures(): Promise<Failure[]> {
    const { subject, test, folder, method } = this;
    const { chatbot } = subject;
    const watched: typeof chatbot = {
      definition: chatbot.definition,
      turn: (context) =>
        this.current.trace.watch(chatbot.turn(context), { reached: (_, probe) => subject.reach(probe) }),
    };
    const chat = await Chat.open(
      watched,
      { openShared: (options) => this.openTools(options) },
      {
        folder,
        method,
        program: subject.hash,
        env: envFor(chatbot.definition, test.env),
        replies: test.span.file.path,
        model: { ...scriptedModel({}), ask: (effect) => this.reply(effect) },
        tools: { sourceFolder: subject.folder },
        now: () => this.now,
        push: (_, replies, isClosed) => (
          this.current.replies.push(...replies),
          (this.isClosed = isClosed),
          true
        ),
      },
    );
    try {
      for (const [index, turn] of test.turns.entries()) {
        const failures = await this.take(chat, turn);
        if (failures.length > 0)
          return failures.map((each) => ({ ...each, message: `Turn ${index + 1}: ${each.message}` }));
      }
      return test.expectation({ ...(await this.observe(chat, this.turns)), error: undefined });
    } finally {
      await chat.close();
    }
  }

  private get current(): TurnRun {
    const current = this.turns.at(-1);
    if (!current) throw new Error("no turn is being taken");
    return current;
  }

  private async take(chat: Chat, turn: TestTurn): Promise<Failure[]> {
    const { event } = turn;
    const script = new Script(this.subject.program, {
      span: turn.span,
      replies: turn.script.steps,
      tools: [...turn.tools, ...this.test.tools],
      realTools: this.test.realTools,
    });
    const model = new MockModel(this.subject.program.agents, turn.script.agents, String(event));
    this.turns.push({ turn, script, model, trace: new Trace(), replies: [] });
    this.problem = undefined;
    if (typeof event === "number") await this.wait(chat, event);
    else {
      const { replies, error, isClosed } = await chat.send(SENDER, event);
      this.current.replies.push(...replies);
      Object.assign(this, { problem: error, isClosed });
    }
    for (const rule of [...script.used, ...model.used]) this.used.add(rule);
    return script.missing.length > 0
      ? script.missing.slice(0, 1)
      : turn.expectation(await this.observe(chat, [this.current]));
  }

  /** Each timer fires at its own time, as it would for a user who is still connected. */
  private async wait(chat: Chat, seconds: number): Promise<void> {
    const end = this.now + seconds * 1000;
    const store = new ConversationStore(localStore, this.folder, SENDER, new Secrets({}));
    const nextDue = async (): Promise<number> =>
      (await Conversation.load(store, () => Promise.reject(new Error("it is only read")))).dueAt ?? Infinity;
    for (let due = await nextDue(); due <= end && this.problem === undefined; due = await nextDue()) {
      this.now = due;
      await chat.wake(SENDER);
      if ((await nextDue()) === due) this.problem = "a timer's reply could not be given";
    }
    this.now = end;
  }

  private async reply(effect: Effect<"model">): Promise<ModelReply> {
    const { script, model, trace, turn } = this.current;
    const { step, request } = effect;
    // The other requests are those of a workflow that the chatbot calls.
    if (!request.messages[0] || !textOf(request.messages[0]).endsWith(PROMPTS.jsonOnly))
      return await script.reply(effect, trace.visitAt(step.id), trace.promptOf(effect));
    const answer = model.answer(step.name ?? "", request.messages);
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
    const { script, trace } = this.current;
    const { program } = this.subject;
    const named = byAgent(request);
    const rule = script.toolRuleFor(trace.visitAt(""), named);
    if (rule) {
      const result = script.result(rule, workspace);
      const isPython = program.functions.get(request.name)?.kind === "python";
      return isPython && "value" in result
        ? { value: { returned: result.value, printed: rule.prints } }
        : result;
    }
    return (
      (request.name === KNOWLEDGE_TOOL && (await callReal())) ||
      script.callReal(request, callReal, "the chatbot")
    );
  }

  private async observe(chat: Chat, turns: readonly TurnRun[]): Promise<ChatObservation> {
    const state = await chat.stateOf(SENDER);
    const calls: Calls[] = turns.map(({ trace }) => trace.calls);
    return {
      requests: calls.flatMap(({ requests }) => requests),
      toolCalls: calls.flatMap(({ toolCalls }) => toolCalls.map(byAgent)),
      replies: turns.flatMap(({ replies }) => replies),
      error: this.problem,
      agent: state?.stack.at(-1)?.agent ?? null,
      isClosed: this.isClosed,
      isOwnMethod: this.method === undefined,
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
