/** Runs a chatbot's turns, and the workflows that its conversations wait for. */

import { DOCUMENT_SEARCH, hasOwnModel, resolve, type Chatbot } from "../../core/index.js";
import type { Env } from "../../files/env.js";
import { isRun } from "../../journal/reader.js";
import { Secrets } from "../../journal/secrets.js";
import type { Model } from "../../model/model.js";
import { servedModel } from "../../model/served.js";
import type { Mount } from "../../sandbox/mounts.js";
import { localStore } from "../../storage/folder.js";
import type { Store } from "../../storage/store.js";
import { runWorkflow, type Outcome } from "../run/index.js";
import type { GivenAnswer, RunOptions } from "../run/options.js";
import { checkModels, preflight } from "../run/preflight.js";
import { environmentOf } from "../run/variables.js";
import { Stopper } from "../stopper.js";
import { byAsking } from "../suspension.js";
import type { TurnJob } from "./conversation.js";
import { withDeadline } from "./deadline.js";
import { Drafts } from "./drafts.js";
import type { ChatOptions, ChatProgram } from "./options.js";
import { ChatPrograms, type Version } from "./programs.js";
import { withServices } from "./services.js";
import type { ConversationStore, StoredResult } from "./store.js";

const REMEMBERED_IDS = 20;

export class ChatRuns {
  readonly stopper = new Stopper();
  readonly store: Store;
  readonly secrets: Secrets;
  readonly programs: ChatPrograms;
  private readonly model: Model;

  constructor(
    program: ChatProgram,
    readonly options: ChatOptions,
  ) {
    const { keys, modelTimeout } = program.chatbot.definition;
    const env: Env = { TIMEOUT: modelTimeout?.toString(), ...options.env };
    this.store = options.store ?? localStore;
    this.secrets = new Secrets(env, keys);
    this.model = options.model ?? servedModel(env);
    this.programs = new ChatPrograms(program, options, (message) => this.notify(message));
  }

  async checkReady(): Promise<void> {
    const { options } = this;
    const { chatbot, tools } = this.programs.current;
    const { definition } = chatbot;
    const variables = environmentOf(options.env);
    const needs = preflight({ ...definition, goal: "" }, {}, variables);
    const ofWorkflows = Object.values(definition.functions ?? {}).flatMap((each) =>
      each.kind === "workflow" && hasOwnModel(each.workflow, variables)
        ? resolve(each.workflow.definition.needs ?? {}, variables)
        : [],
    );
    for (const each of [needs, ...ofWorkflows]) checkModels(each, this.model, options.overrides ?? {}, {});
    await tools.checkReady(needs.tools ?? []);
  }

  async turn(
    store: ConversationStore,
    { number, event, before, resume, isOutdated, replayed, begunBy, onDraft }: TurnJob,
    answer: GivenAnswer | undefined,
  ): Promise<Outcome> {
    const { id } = event;
    const { options } = this;
    const handled = [...(before?.handled ?? []), ...(id === undefined ? [] : [[id, number]])];
    const version = await this.programs.versionAt(store, { begunBy, before });
    const { hash, chatbot } = version;
    const drafts = onDraft && new Drafts(onDraft, this.secrets);
    const turn = chatbot.turn({
      watchDraft: drafts?.watchDraft,
      state: before?.state,
      isOutdated,
      earlierSideEffects: replayed?.sideEffects,
      conversation: store.id,
      method: options.method,
      remember: () => ({
        program: hash,
        handled: handled.slice(-REMEMBERED_IDS),
        heardAt: before && event.silence !== undefined ? before.heardAt : this.now(),
      }),
    });
    return await runWorkflow(turn, {
      ...this.runOptions(store, version, number, answer),
      runDir: store.runDirOf(number),
      resume,
      watchReply: drafts?.watchReply,
      replay: replayed && { runDir: replayed.runDir, inPlace: true },
      runId: store.id,
      inputs: {
        ...(chatbot.definition.hasDates && !resume && { now: new Date(this.now()).toString() }),
        ...(before?.state.handOver &&
          !resume &&
          event.silence === undefined && { elapsed: (this.now() - before.heardAt) / 1000 }),
        ...event,
      },
    }).finally(() => drafts?.withdraw());
  }

  /** Starts or resumes a workflow that the conversation waits for. `before` is the result of its latest turn. */
  async workflow(
    store: ConversationStore,
    id: string,
    before: StoredResult | undefined,
    answer: GivenAnswer | undefined,
  ): Promise<Outcome> {
    const version = await this.programs.versionAt(store, { before });
    const runDir = store.workflowDirOf(id);
    const resume = await isRun(this.store, runDir);
    const outcome = await runWorkflow(version.chatbot.call(store.id, id), {
      ...this.runOptions(store, version, id, answer),
      runDir,
      resume,
      runId: id,
      inputs: resume ? {} : { state: JSON.parse(JSON.stringify(before?.state)) },
      time: { now: () => this.now(), sleep: async () => false },
    });
    if (outcome.status === "failed") this.notify(`error: ${outcome.message} (in ${runDir})`);
    return outcome;
  }

  /** What the runs of turns and of workflows have in common. `run` is the number of the one, or the id of the other. */
  private runOptions(
    store: ConversationStore,
    { hash, chatbot, tools }: Version,
    run: number | string,
    answer: GivenAnswer | undefined,
  ): Omit<RunOptions, "runDir" | "runId" | "inputs"> {
    const { options } = this;
    const { turnSeconds } = typeof run === "number" ? options : {};
    return {
      store: this.store,
      program: hash,
      overrides: options.overrides,
      replies: options.replies,
      workspace: store.workspace,
      mounts: mountsFor(chatbot, options),
      signal: this.stopper.signal,
      deadline: this.stopper.deadline,
      env: () => options.env,
      openModel: () => (turnSeconds ? withDeadline(this.model, turnSeconds) : this.model),
      openTools: (_, workspace, mounts, { tmp }) =>
        withServices(tools.open(workspace, tmp, mounts), chatbot.definition, this.store, options),
      // Nobody is there to allow a repeated side effect, so none is repeated.
      wait: byAsking(async (question) => {
        const { about } = question;
        if (about !== "approval")
          return about === "doubt" ? "unknown" : about === "repeat" ? "skip" : undefined;
        const id = store.idOf(run, question);
        if (answer?.id === id) return answer.text;
        return (await store.isOverdue([{ id }], this.now())) ? "no" : undefined;
      }),
      onEvent: (happened) => {
        if (happened.kind === "warning") this.notify(`warning: ${happened.message}`);
        options.onEvent?.(happened, store.sender);
      },
    };
  }

  now(): number {
    return this.options.now?.() ?? Date.now();
  }

  notify(message: string): void {
    this.options.notify?.(this.secrets.mask(message));
  }
}

/** A server's mounts may be meant for its workflows alone, and no conversation may leave anything for another. */
function mountsFor({ definition }: Chatbot, { mounts, env }: ChatOptions): Mount[] | undefined {
  const searches =
    mounts?.length && resolve(definition.needs ?? {}, environmentOf(env)).tools?.includes(DOCUMENT_SEARCH);
  return searches ? mounts.map((mount) => ({ ...mount, isWritable: false })) : undefined;
}
