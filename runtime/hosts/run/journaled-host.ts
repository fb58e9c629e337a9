import type { Effect, EffectContext, EffectKind, EffectResult, Host } from "../../core/index.js";
import type { Subject } from "../../journal/entries.js";
import type { Handler, RunState } from "./effects/handler.js";
import type { Handlers } from "./effects/index.js";
import { RequestMatcher } from "./request-matcher.js";
import { dataHash } from "./retry/kept.js";

/** The host of a run with a journal. It hashes each effect's request, and passes it to the handler of its kind. */
export function journaledHost(run: RunState, handlers: Handlers): Host {
  const { redaction, recall, replay } = run;
  const matcher = new RequestMatcher(recall.history, redaction, replay.isOffline ? replay.old : undefined);

  function perform<K extends EffectKind>(effect: Effect<K>, context: EffectContext): Promise<EffectResult<K>>;
  function perform(given: Effect, context: EffectContext): Promise<EffectResult<EffectKind>> {
    return run.scheduler.run(() => {
      const effect = redaction.outgoing(given);
      const { key, step } = effect;
      const subject: Subject = {
        step: step.id,
        turn: key.slice(step.id.length + 1),
        hash: matcher.hashOf(effect, recall.peek(key)),
      };
      if (!globalThis.SPEXC_NO_FAILURES && given.kind === "model") {
        const place = run.loops?.placeInBatch(given);
        if (place) subject.data = dataHash(place, given.request);
      }
      const handler: Handler<EffectKind> = handlers[effect.kind];
      return handler.perform({ effect, subject, context });
    });
  }

  return {
    perform,
    recordedFailure: (key) => handlers.failure.recorded(key),
    recordedMessages: (key) => handlers.model.recordedMessages(key),
    contextWindow: (model) => handlers.model.contextWindow(model),
    env: (name) => redaction.variables.optionalEnv(name),
    report(event) {
      if (event.kind === "end" && event.failedTry !== undefined) run.failures.noteFailed(event.failedTry);
      if (event.kind === "start") run.loops?.announce();
      run.reporter.report(event);
    },
    noteLoop(id, state) {
      if (!globalThis.SPEXC_NO_QUESTIONS && replay.old) replay.loops.add(id);
      run.loops?.note(id, state);
    },
    overrides: run.setup.overrides,
    concurrency: run.options.concurrency,
    ...(!globalThis.SPEXC_NO_TYPED_REPLIES && { keepsWholeReplies: run.setup.marks && !run.setup.replay }),
    ...(!globalThis.SPEXC_NO_LABELS && { mounts: run.setup.mounts }),
  };
}
