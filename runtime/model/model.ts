import { NoReply, type Effect, type ModelReply, type ModelRequest } from "../core/index.js";
import type { Tokens } from "./exchanges.js";
import type { Pieces } from "./http.js";
import type { Call, Outcome, Protocol } from "./protocols/protocol.js";
import type { Route } from "./route.js";

export type Target = Pick<ModelRequest, "model" | "apiBase">;

/** What a call in a batch costs, as a share of the listed price. */
export const BATCH_PRICE = 0.5;

/** Answers model effects. */
export interface Model {
  /** Throws if this model cannot be reached with the current settings, before any call is paid for. */
  checkReady(target: Target): void;
  /** Throws if its calls cannot go in a batch. A scripted model has no such method, and answers each call at once. */
  checkBatch?(target: Target): void;
  contextWindow(model: string): number;
  /** Whether its replies will say what they cost. */
  hasPrice(target: Target): boolean;
  /** The dollars that so many tokens cost, if the price is listed. */
  priceOf?(target: Target, tokens: Tokens): number | undefined;
  /** Whether `ask` sends nothing before `ready`. If not, its caller has to wait for that first. */
  readonly awaitsReady?: boolean;
  ask(effect: Effect<"model">, signal?: AbortSignal, options?: AskOptions): Promise<ModelReply>;
}

/** The server has no model of this name. */
export class ModelUnavailable extends NoReply {
  override readonly isGeneral = true;
}

/** The files of one request, read and checked. */
export interface Attachments {
  /** Roughly what they add to the prompt. */
  readonly tokens: number;
  /** The part of that which is text. */
  readonly textTokens: number;
  /** The content of those that are text. */
  readonly texts: readonly string[];
  /** The request with the content of each file in its place: as text, as images, or as a PDF with its `url`. */
  inline<Request extends Pick<ModelRequest, "messages">>(request: Request, route: Route): Promise<Request>;
  /** The data URLs from `inline` hold placeholders. This gives a request's body with the content in their place. */
  readonly piecesOf: (body: string) => Pieces;
}

export interface AskOptions {
  /** Sends the request as part of a batch. */
  readonly batch?: (protocol: Protocol, call: Omit<Call, "fetch">) => Promise<Outcome>;
  /** For a request that has files. */
  readonly attachments?: Attachments;
  /** The request may be sent once this resolves. If it rejects, `ask` throws its error. */
  readonly ready?: Promise<void>;
  /** The next piece of the reply's text. It is for display: only what `ask` returns is the reply. */
  readonly onText?: (piece: string) => void;
  /** The text so far belongs to an attempt that has failed. */
  readonly onRestart?: () => void;
  /** Something that the user should know, such as that the call is being tried again. */
  readonly onWarning?: (message: string) => void;
}

/** Passes a message to `onWarning`, unless an earlier call has had it. */
export type WarnOnce = (message: string, options: AskOptions) => void;
