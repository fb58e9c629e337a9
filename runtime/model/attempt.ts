import { shortHash } from "../journal/hash.js";
import type { MarkedRequest, PromptCache } from "./cache/prompt-cache.js";
import { RequestFailure } from "./failures.js";
import type { WarnOnce } from "./model.js";
import { prepare } from "./prepare.js";
import { protocolOf } from "./protocols/index.js";
import { originOf, type Outcome } from "./protocols/protocol.js";
import { CLOSED_MODELS } from "./providers.js";
import { TextStream } from "./reasoning.js";
import { received } from "./received.js";
import { keptMessage, whyUnusable } from "./reply.js";
import type { Route } from "./route.js";
import { send, type SendOptions } from "./send.js";
import type { Settings } from "./settings.js";

export interface Reply extends Outcome {
  /** Why the reply cannot be used, although it was paid for. */
  flaw?: string;
  reasoning?: string;
}

/** Encodes a request, sends it once, and reads the reply. `onReceived` gets all its text, with any reasoning. */
export type SendOnce = (
  request: MarkedRequest,
  route: Route,
  signal: AbortSignal | undefined,
  options: SendOptions,
  onReceived: (piece: string) => void,
) => Promise<Reply>;

/** For one model at one address. */
export function senderFor(settings: Settings, cache: PromptCache | undefined, warnOnce: WarnOnce): SendOnce {
  /** The server has rejected the bodies with these hashes as too long, so a step's `retry` need not send them again. */
  const overflowed = new Map<string, RequestFailure>();
  /** Whether a reply has had reasoning in its text. It is unknown until the first one has come. */
  let mayStartInReasoning: boolean | undefined;

  return async (request, route, signal, options, onReceived) => {
    const protocol = protocolOf(route);
    const { attachments } = options;
    const prepared = prepare(attachments ? await attachments.inline(request, route) : request, route);
    const ignored = protocol.ignoredFields?.(prepared, route) ?? [];
    if (ignored.length > 0) warnOnce(`it ignores ${ignored.join(" and ")}`, options);
    if (prepared.temperature !== request.temperature)
      warnOnce(`it refuses a temperature of ${request.temperature}, so none is sent`, options);

    const body = protocol.encode(prepared, route);
    const known = overflowed.size > 0 && overflowed.get(hashOf(body));
    if (known) throw known;
    const stream = new TextStream(
      (piece) => options.onText?.(piece),
      mayStartInReasoning ?? !(route.provider.separatesReasoning || CLOSED_MODELS.test(route.name)),
    );
    const call = { route, body, fields: request.fields };
    const onText = (piece: string): void => {
      onReceived(piece);
      stream.add(piece);
    };
    const sendNow = (onBegun?: () => void): Promise<Outcome> =>
      send(protocol, call, { ...options, onText, onBegun }, settings, signal);
    const outcome = await (
      options.batch?.(protocol, call) ??
      cache?.inTurn(request, signal, sendNow) ??
      sendNow()
    ).catch((failure: unknown) => {
      if (failure instanceof RequestFailure && failure.kind === "overflow")
        overflowed.set(hashOf(body), failure);
      throw failure;
    });
    if (outcome.ending === "server-error")
      throw Object.assign(
        new RequestFailure("transient", `its reply was cut off (${outcome.finishReason})`),
        { tokens: outcome.tokens },
      );
    const reply = received(keptMessage(outcome.message, request.messages.length, originOf(route)), request);
    const flaw = whyUnusable(outcome, prepared.cap);
    if (flaw === undefined) {
      if (outcome.message.text) mayStartInReasoning ||= reply.reasoning !== undefined;
      stream.end(reply.message.text);
    }
    return { ...outcome, ...reply, flaw };
  };
}

export function hashOf(body: object): string {
  return shortHash(JSON.stringify(body));
}
