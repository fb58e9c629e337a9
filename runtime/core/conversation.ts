import type { ModelRequest, ToolSpec } from "./host.js";
import { fixed, systemMessage, textOf, userMessage, type Message } from "./messages.js";
import { promptParts, type Prompt, type TextPrompt } from "./prompt.js";

/** The history that a file's `step`s share. */
export class Conversation {
  private constructor(
    public messages: readonly Message[],
    /** The user messages that are the author's. The others are results and reminders. */
    private readonly instructions: WeakSet<Message>,
    public continues?: ModelRequest["continues"],
    /** The tools that the last request offered. */
    public tools: readonly ToolSpec[] = [],
  ) {}

  static startingWith(system: TextPrompt): Conversation {
    return new Conversation([systemMessage(...promptParts(system))], new WeakSet());
  }

  /** A copy whose later turns this conversation never sees. */
  fork(): Conversation {
    return new Conversation(this.messages, this.instructions, this.continues, this.tools);
  }

  /** Adds a step's instruction. */
  begin(instruction: Prompt): void {
    const message = userMessage(...promptParts(instruction));
    this.instructions.add(message);
    this.add(message);
  }

  isInstruction(message: Message): boolean {
    return this.instructions.has(message);
  }

  add(...messages: Message[]): void {
    this.messages = [...this.messages, ...messages];
  }

  /** Extends the system prompt, once. */
  instruct(text: string): void {
    const [system, ...rest] = this.messages;
    if (system?.role !== "system" || textOf(system).includes(text)) return;
    this.rewrite([systemMessage(...system.parts, fixed(`\n\n${text}`)), ...rest]);
  }

  replaceLast(message: Message): void {
    this.rewrite([...this.messages.slice(0, -1), message]);
  }

  /** Changes earlier turns, after which no recorded request is a prefix of the history. */
  rewrite(messages: readonly Message[]): void {
    this.messages = messages;
    this.continues = undefined;
  }

  /** Takes over the turns of a fork. A step that fails never does this, so it leaves no unanswered question. */
  adopt(fork: Conversation): void {
    this.messages = fork.messages;
    this.continues = fork.continues;
    this.tools = fork.messages.some(({ role }) => role === "tool") ? fork.tools : [];
  }
}
