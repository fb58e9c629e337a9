import type { AssistantMessage, ValueMap } from "../../core/index.js";
import type { Tokens } from "../exchanges.js";
import type { RequestFailure } from "../failures.js";
import type { Fetch } from "../fetch.js";
import type { PreparedRequest } from "../prepare.js";
import type { Quirks } from "../providers.js";
import type { Route } from "../route.js";

/** One wire format, with its address and authentication. Retries, time limits and proxies are the same for all. */
export interface Protocol {
  /** The body of a request. */
  encode(request: PreparedRequest, route: Route): object;
  /** Sends a body once, and feeds the reply to the decoder. Throws a `RequestFailure` for an error from the server. */
  send(call: Call, decoder: Decoder): Promise<void>;
  decoder(onText: (piece: string) => void): Decoder;
  readonly fallbacks: readonly Fallback[];
  /** Fields of `model_kwargs` that it cannot send. A request that sets one goes over `chat`. */
  readonly unsupportedFields: readonly string[];
  /** The settings of a request that it leaves out, for a warning. */
  ignoredFields?(request: PreparedRequest, route: Route): readonly string[];
}

export interface Call {
  readonly route: Route;
  readonly body: object;
  /** The request's `model_kwargs`, which may hold a key and headers. */
  readonly fields: ValueMap;
  /** For the provider's client. It applies the proxy settings, the time limits and cancellation. */
  readonly fetch: Fetch;
}

/** Builds a reply from the events of a stream, or from a body that was not streamed. */
export interface Decoder {
  addEvent(event: unknown): void;
  addWhole(body: unknown): void;
  /** Whether an event shows that the response has begun. The default is that any does. */
  hasBegun?(event: unknown): boolean;
  /** What is known of the tokens so far, once the model has begun a reply that will be billed. */
  counted(): Partial<Tokens> | undefined;
  /** Undefined until the server has said that the reply is over. */
  result(): Outcome | undefined;
}

export interface Outcome {
  message: AssistantMessage;
  ending: "complete" | "truncated" | "filtered" | "refused" | "server-error";
  /** The server's own word for the ending, for telemetry and error messages. */
  finishReason: string;
  /** The model's explanation, if it refused. */
  refusal?: string;
  tokens?: Tokens;
  /** What the server says that the call cost. */
  usd?: number;
  id?: string;
  model?: string;
}

/** What to change when a server rejects a field, since no table knows every server. */
export interface Fallback {
  readonly field: string;
  /** The error must name the field and match this pattern, or else pass this test. */
  readonly when: RegExp | ((failure: RequestFailure, route: Route) => boolean);
  readonly quirks: Partial<Quirks>;
}

/** Identifies the model that a reply's `providerData` may be sent back to. Journals store it. */
export function originOf({ provider, name, quirks }: Route): string {
  return `${provider.id} ${quirks.protocol} ${name}`;
}
