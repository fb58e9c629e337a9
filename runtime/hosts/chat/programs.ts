import { lookUp, obtain, type Chatbot, type ChatState } from "../../core/index.js";
import type { ChatOptions, ChatProgram } from "./options.js";
import type { ConversationStore, StoredResult } from "./store.js";
import { ChatTools } from "./tools.js";

/** One version of a chatbot, with its functions. */
export interface Version {
  readonly hash: string;
  readonly chatbot: Chatbot;
  readonly tools: ChatTools;
}

/** What decides the version that takes a conversation's next turn. */
export interface Position {
  /** The hash of the program that began the turn, if it is unfinished. */
  readonly begunBy?: string;
  readonly before: StoredResult | undefined;
}

/** The current version of a chatbot, and the earlier ones on which a turn or a flow is under way. */
export class ChatPrograms {
  readonly current: Version;
  private readonly earlier = new Map<string, Version>();

  constructor(
    program: ChatProgram,
    private readonly options: ChatOptions,
    private readonly notify: (message: string) => void,
  ) {
    this.current = this.open(options.program, program);
  }

  async versionAt(store: ConversationStore, { begunBy, before }: Position): Promise<Version> {
    if (begunBy !== undefined) return (await this.find(begunBy)) ?? this.current;
    const earlier = await this.find(before?.program);
    if (!before || !earlier || !hasFlowUnderWay(earlier.chatbot, before.state)) return this.current;
    const upgrade = await store.upgradeFrom(before);
    return upgrade === undefined ? earlier : ((await this.find(upgrade)) ?? this.current);
  }

  /** Why the conversation cannot move to the current version, if it cannot. */
  obstacleTo({ begunBy, before }: Position): string | undefined {
    if (begunBy !== undefined) return "a turn is unfinished";
    if (before?.state.background) return "it waits for a workflow";
    const { outlines = {} } = this.current.chatbot.definition;
    const { stack = [], parked = [], paused = [], outlines: stored = {} } = before?.state ?? {};
    // A flow that has ended has an outline too, in case a correction goes back to it.
    const active = [...stack, ...parked, ...paused.flatMap((task) => task.stack)].map(({ agent }) => agent);
    const changed = Object.entries(stored).find(
      ([agent, outline]) =>
        active.includes(agent) && JSON.stringify(outline) !== JSON.stringify(lookUp(outlines, agent)),
    );
    return (
      changed && `the steps of ${changed[0]} have changed, so the user's reply could apply to something else`
    );
  }

  async retire(hash: string): Promise<void> {
    await this.earlier.get(hash)?.tools.close();
    this.earlier.delete(hash);
  }

  async close(): Promise<void> {
    await Promise.all([this.current, ...this.earlier.values()].map(({ tools }) => tools.close()));
  }

  private async find(hash: string | undefined): Promise<Version | undefined> {
    if (hash === undefined || hash === this.current.hash) return undefined;
    const program = await this.options.loadEarlier?.(hash);
    return program && obtain(this.earlier, hash, () => this.open(hash, program));
  }

  private open(hash: string, { chatbot, bundle }: ChatProgram): Version {
    return { hash, chatbot, tools: new ChatTools(bundle, this.options, this.notify) };
  }
}

/** `main` lasts as long as the conversation, so it counts only while it has not passed to another agent. */
function hasFlowUnderWay({ definition: { agents } }: Chatbot, state: ChatState): boolean {
  const { stack, parked = [], paused = [], background } = state;
  return (
    background !== undefined ||
    [...stack.slice(stack.length > 1 ? 1 : 0), ...parked, ...paused].some(({ agent }) =>
      agents.some(({ name, kind }) => name === agent && kind === "flow"),
    )
  );
}
