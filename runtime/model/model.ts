import type { Effect, ModelReply, ModelRequest } from "../core/index.js";

/** Answers model effects. */
export interface Model {
  /** Throws if this model cannot be reached as things are set up, before any call is paid for. */
  checkReady(target: Pick<ModelRequest, "model" | "apiBase">): void;
  contextWindow(model: string): number;
  /** Whether its replies will say what they cost. */
  hasPrice(target: Pick<ModelRequest, "model" | "apiBase">): boolean;
  ask(effect: Effect<"model">, signal?: AbortSignal): Promise<ModelReply>;
}
