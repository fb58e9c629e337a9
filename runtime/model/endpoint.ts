import { setMaxListeners } from "node:events";
import type { ModelRequest } from "../core/index.js";
import { shortHash } from "../journal/hash.js";
import { CHAT } from "./chat.js";
import { RequestFailure } from "./failures.js";
import { foreignFields } from "./foreign-fields.js";
import type { ReplyListener } from "./model.js";
import { originOf, wordingOf, type Outcome } from "./protocol.js";
import { CLOSED_MODELS, FALLBACKS, type Fallback } from "./providers.js";
import { TextStream } from "./reasoning.js";
import { received } from "./received.js";
import { BREAKDOWNS, flawIn, keptMessage } from "./reply.js";
import { CHAT_ONLY_FIELDS, RESPONSES } from "./responses.js";
import { headersFor, type Route } from "./route.js";
import { send } from "./send.js";
import type { Settings } from "./settings.js";
import { pause, Throttle } from "./throttle.js";

const PROTOCOLS = { chat: CHAT, responses: RESPONSES };
/** `JSON.stringify` escapes a surrogate only if it stands alone. The backslash must not be escaped itself. */
const HALF_CHARACTER = /\\ud[89a-f]..(?<=[^\\](?:\\\\)*.{6})/g;
const FIRST_WAIT_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;
/** A server that asks for a longer wait stops the run, which can then be resumed. */
export const LONGEST_WAIT_MS = 600_000;

export interface Answer extends Outcome {
  /** Why the reply, although paid for, is not a value. */
  flaw?: string;
  /** The text of each earlier try that broke off. A provider bills those too, but reports no usage. */
  brokenOff?: readonly string[];
  reasoning?: string;
}

/** One model at one address. This is the only layer that sends a request again. */
export class Endpoint {
  private readonly throttle = new Throttle();
  /** The server has refused the bodies with these hashes as too long, so a step's `retry` need not send them again. */
  private readonly overflowed = new Map<string, RequestFailure>();
  private readonly fallbacks = new Set<Fallback>();
  private readonly warned = new Set<string>();
  /** Whether a reply has had reasoning in its text. It is unknown until the first one has come. */
  private mayStartInReasoning: boolean | undefined;

  constructor(
    readonly route: Route,
    private readonly settings: Settings,
  ) {}

  async ask(
    given: ModelRequest,
    signal: AbortSignal | undefined,
    listener: Required<ReplyListener>,
  ): Promise<Answer> {
    const request = this.withoutForeignFields(given, listener);
    // Every call of a run listens to the one signal.
    if (signal) setMaxListeners(0, signal);
    const { retries } = this.settings;
    const brokenOff: string[] = [];
    for (let failures = 0; ;) {
      let text = "";
      const onText = (piece: string): void => {
        text += piece;
        listener.onText(piece);
      };
      const route = this.routeFor(request);
      const { successes } = this.throttle;
      const backoff = Math.min(FIRST_WAIT_MS * 2 ** failures, LONGEST_BACKOFF_MS) * (1 - Math.random() / 4);
      const waitAfter = (failure: unknown): number | undefined =>
        failure instanceof RequestFailure && failure.kind === "rate-limit" && mayPass(failure)
          ? (failure.details.waitMs ?? backoff)
          : undefined;
      try {
        const attempt = (): Promise<Answer> => this.attempt(request, route, signal, { ...listener, onText });
        return { ...(await this.throttle.run(attempt, waitAfter, signal)), brokenOff };
      } catch (failure) {
        if (!(failure instanceof RequestFailure)) throw failure;
        if (text) brokenOff.push(text);
        const field = this.adapt(failure, request, route);
        if (field !== undefined) {
          this.warnOnce(`${failure.message}. Asking another way, because of ${field}`, listener);
          continue;
        }
        if (!mayPass(failure) || failures >= retries) throw failure;
        // While other requests get through, a rate limit is a queue and not a fault.
        if (failure.kind !== "rate-limit" || successes === this.throttle.successes) failures += 1;
        const wait = failure.details.waitMs ?? backoff;
        listener.onWarning(`${failure.message}. Trying again in ${(wait / 1000).toFixed(1)} s`);
        await pause(wait, signal);
      }
    }
  }

  private withoutForeignFields(request: ModelRequest, listener: Required<ReplyListener>): ModelRequest {
    const foreign = foreignFields(request);
    if (foreign.length === 0) return request;
    const message = `it is not sent the model_kwargs that were written for another provider: ${foreign.join(", ")}`;
    this.warnOnce(message, listener);
    const fields = Object.entries(request.fields).filter(([name]) => !foreign.includes(name));
    return { ...request, fields: Object.fromEntries(fields) };
  }

  /** The route with what this server has taught us, and with what this request needs. */
  private routeFor({ fields }: ModelRequest, fallbacks: Iterable<Fallback> = this.fallbacks): Route {
    const quirks = { ...this.route.quirks };
    if (CHAT_ONLY_FIELDS.some((name) => (fields[name] ?? null) !== null)) quirks.protocol = "chat";
    for (const fallback of fallbacks) Object.assign(quirks, fallback.quirks);
    return { ...this.route, quirks };
  }

  /** Learns another way to say a field that the server has refused, and gives that field. Each way is tried once. */
  private adapt(
    { kind, details: { blamed = "" } }: RequestFailure,
    request: ModelRequest,
    used: Route,
  ): string | undefined {
    const changesRequest = (fallback: Fallback): boolean =>
      bodyFor(request, this.routeFor(request, new Set(this.fallbacks).add(fallback))) !==
      bodyFor(request, used);
    const fallback = FALLBACKS.filter(
      ({ field, when }) =>
        kind === "rejected" && new RegExp(`\\b${field}\\b`).test(blamed) && when.test(blamed),
    ).find(changesRequest);
    if (fallback) this.fallbacks.add(fallback);
    return fallback?.field;
  }

  private async attempt(
    request: ModelRequest,
    route: Route,
    signal: AbortSignal | undefined,
    listener: Required<ReplyListener>,
  ): Promise<Answer> {
    const protocol = PROTOCOLS[route.quirks.protocol];
    const { cap, temperature } = wordingOf(request, route);
    const ignored = route.provider.ignores?.filter((name) => name in request.fields) ?? [];
    if (ignored.length > 0) this.warnOnce(`it ignores ${ignored.join(" and ")}`, listener);
    if (temperature !== request.temperature)
      this.warnOnce(`it refuses a temperature of ${request.temperature}, so none is sent`, listener);

    const json = bodyFor(request, route);
    const known = this.overflowed.size > 0 && this.overflowed.get(shortHash(json));
    if (known) throw known;
    const url = new URL(route.address);
    url.pathname = `${url.pathname.replace(/\/$/, "")}/${protocol.path}`;
    const headers = headersFor(route, request.fields);
    const stream = new TextStream(
      listener.onText,
      this.mayStartInReasoning ?? !(route.provider.separatesReasoning || CLOSED_MODELS.test(route.name)),
    );
    const outcome = await send(
      { url, headers, json },
      protocol.reader((piece) => stream.add(piece)),
      this.settings,
      signal,
    ).catch((failure: unknown) => {
      if (failure instanceof RequestFailure && failure.kind === "overflow")
        this.overflowed.set(shortHash(json), failure);
      throw failure;
    });
    if (BREAKDOWNS.test(outcome.finishReason))
      throw new RequestFailure("transient", `its reply was cut off (${outcome.finishReason})`);
    const reply = received(keptMessage(outcome.message, request.messages.length, originOf(route)), request);
    const flaw = flawIn(outcome, cap);
    if (flaw === undefined) {
      if (outcome.message.text) this.mayStartInReasoning ||= reply.reasoning !== undefined;
      stream.end(reply.message.text);
    }
    return { ...outcome, ...reply, flaw };
  }

  private warnOnce(message: string, listener: Required<ReplyListener>): void {
    if (!this.warned.has(message)) listener.onWarning(message);
    this.warned.add(message);
  }
}

/** A text that was cut inside a character would be refused as invalid JSON, on every resume too. */
function bodyFor(request: ModelRequest, route: Route): string {
  const body = PROTOCOLS[route.quirks.protocol].body(wordingOf(request, route), route);
  const json = JSON.stringify({ ...body, ...(request.toolChoice && { tool_choice: request.toolChoice }) });
  return json.replace(HALF_CHARACTER, "\ufffd");
}

function mayPass({ kind, details: { waitMs = 0 } }: RequestFailure): boolean {
  return (kind === "transient" || kind === "rate-limit") && waitMs <= LONGEST_WAIT_MS;
}
