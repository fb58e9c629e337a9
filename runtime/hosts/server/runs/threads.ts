import { messageOf, type ValueMap } from "../../../core/index.js";
import { unpackValue } from "../../../journal/values.js";
import { startOf } from "../../../sandbox/clipped.js";
import { readable } from "../../display.js";
import { KeyedQueue } from "../../keyed-queue.js";
import type { ReceivedMessage } from "../connectors/connector.js";
import { postTo } from "../connectors/index.js";
import { Problem } from "../http.js";
import type { Log, ServedWorkflow } from "../served.js";
import { Runs } from "./index.js";
import { hasResult, type OpenQuestion, type RunRecord, type Thread } from "./record.js";
import type { Runner } from "./runner.js";

/** A longer result would flood the channel. */
const MAX_UPDATE_LENGTH = 12_000;

/** Starts runs for messages in Slack and Discord, and posts their questions and results under those messages. */
export class Threads {
  private readonly askers = new KeyedQueue();
  private readonly runs: Runs;

  constructor(
    private readonly runner: Runner,
    private readonly log: Log,
  ) {
    this.runs = new Runs(runner);
  }

  /**
   * Only the person who started a run can answer its inputs. Approvals need the API, since anyone can write in a
   * channel.
   */
  async receive(
    service: Thread["service"],
    served: ServedWorkflow,
    received: ReceivedMessage,
  ): Promise<void> {
    const { id, channel, user } = received;
    if (!received.isAddressed) return;
    const parent = received.thread ?? received.message;
    const asker = [service, channel, service === "slack" ? parent : "", user].join("/");
    // A second delivery of a message must wait until the first is recorded, or it would be acted on too.
    await this.askers.add(asker, () =>
      this.handle(served, received, { service, channel, parent, asker, heard: [id] }),
    );
  }

  private async handle(served: ServedWorkflow, received: ReceivedMessage, thread: Thread): Promise<void> {
    const { id, text } = received;
    const { service, asker } = thread;
    const own = (await this.runner.list(asker)).filter(({ workflow }) => workflow === served.name);
    if (own.some(({ thread }) => thread?.heard.includes(id))) return;
    const meant = own.filter(
      ({ thread }) => received.isReply && thread?.parent === (received.origin ?? thread?.parent),
    );
    const paused = meant.findLast(({ status }) => status === "paused");
    const question = paused && inputAskedBy(await this.runs.get(paused.id));
    try {
      if (paused && question) return await this.runs.answer(paused.id, { id: question.id, text }, id);
      await this.runs.start(served.name, {
        inputs: inputsFor(served, text),
        key: `${service}/${id}`,
        thread,
      });
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      postTo(service, served.env(""), thread, `Sorry: ${error.message}.`).catch(this.warn);
    }
  }

  /** Tells the thread of a run that has stopped. If that fails, the record stays marked, and this returns false. */
  async postUpdate(run: RunRecord): Promise<boolean> {
    const { id, thread } = run;
    if (!thread?.hasNews) return true;
    const update = updateFor(run);
    try {
      await postTo(thread.service, (await this.runner.programs.of(run)).env(""), thread, update);
      await this.runner.update(id, (now) => {
        if (now.thread && updateFor(now) === update) now.thread.hasNews = false;
      });
      return true;
    } catch (error) {
      this.warn(error);
      return false;
    }
  }

  private readonly warn = (error: unknown): void =>
    this.log(`warning: a thread could not be answered: ${messageOf(error)}`);
}

/** A message fills the input that is required, or else the one called `message`, or else the only one. */
export function inputsFor(
  { name, inputs: { properties, required } }: ServedWorkflow,
  text: string,
): ValueMap {
  const names = Object.keys(properties);
  const [input, another] = required.length > 0 ? required : names.includes("message") ? ["message"] : names;
  if (another === undefined) return input === undefined ? {} : { [input]: text };
  throw new Problem(
    422,
    `a message can fill one input, and ${name} has both \`${input}\` and \`${another}\``,
  );
}

function inputAskedBy({ questions }: RunRecord): OpenQuestion | undefined {
  return questions.find(({ about }) => about === "input");
}

/** The reason for a failure is left out, since it may name hosts and paths. */
function updateFor(run: RunRecord): string {
  const { id, status, result = null } = run;
  const question = inputAskedBy(run);
  if (question) return `${question.prompt}\n(Reply here, mentioning me.)`;
  if (status === "paused") return `The run ${id} is paused until an operator answers or resumes it.`;
  if (!hasResult(run)) return `The run ${id} ${status === "failed" ? "failed" : `is ${status}`}.`;
  const text = (status === "partial" ? `(${run.message}.)\n` : "") + readable(unpackValue(result));
  if (text.trim() === "") return "Done.";
  if (text.length <= MAX_UPDATE_LENGTH) return text;
  return `${startOf(text, MAX_UPDATE_LENGTH)}\n(Cut short. The whole is the result of the run ${id}.)`;
}
