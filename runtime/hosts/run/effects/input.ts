import { show } from "../../../core/index.js";
import type { Recorded } from "../../../journal/entries.js";
import type { Waits } from "../../waits/index.js";
import type { Written } from "../log.js";
import type { Call, Handler, RunState } from "./handler.js";
import { resolve, reusedAnswer, type Resolver } from "./resolve.js";

type Answer = string | null;

export class InputHandler implements Handler<"input">, Resolver<"input"> {
  constructor(
    private readonly run: RunState,
    private readonly waits?: Waits,
  ) {}

  async perform(call: Call<"input">): Promise<Answer> {
    const { result, line } = await resolve(this.run, call, this);
    this.run.failures.noteRepeatable(call.subject.step);
    this.run.failures.noteResult(call.subject.step, line);
    return result;
  }

  async reuse(call: Call<"input">): Promise<Written<Answer> | undefined> {
    const found = await reusedAnswer(this.run, "input", call);
    return found && this.write(call, found.entry.result, found.reused);
  }

  async execute(call: Call<"input">): Promise<Written<Answer>> {
    const { suspensions, redaction } = this.run;
    const { prompt, hasDefault, seconds, schema } = call.effect.request;
    const { signal, fallback } = call.context;
    const question = {
      kind: "question",
      ...call.subject,
      name: call.effect.step.name,
      about: "input",
      prompt,
      default: fallback === undefined ? undefined : redaction.inRecordedMessage(show(fallback)),
      ...(!globalThis.SPEXC_NO_WAITS && schema && { schema, hasDefault }),
    } as const;
    const answer = await (!globalThis.SPEXC_NO_WAITS && seconds !== undefined
      ? this.waits?.answerWithin(seconds, question, call)
      : hasDefault
        ? suspensions.ask(question, signal)
        : suspensions.require(question, signal));
    if (answer === undefined) signal?.throwIfAborted();
    return this.write(call, answer ?? null);
  }

  private write(
    { effect: { request, step }, subject }: Call<"input">,
    result: Answer,
    reused?: Recorded<"input">["reused"],
  ): Written<Answer> {
    const line = this.run.log.append({ kind: "input", ...subject, name: step.name, request, result, reused });
    return { result, line };
  }
}
