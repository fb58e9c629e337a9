import {
  DEFAULTS,
  FORMER_DEFAULT,
  retirementOf,
  toJson,
  type Effect,
  type ModelRequest,
  type ToolRequest,
} from "../../core/index.js";
import type { EffectEntry, EntryOf } from "../../journal/entries.js";
import { RequestHasher, type HashRules } from "../../journal/hash.js";
import type { History } from "../../journal/history.js";

/**
 * Recognises a recorded request after a change that the author did not choose, so that it is not made again: a tool's
 * description, a model that is gone, or how a value is written in an argument. Other changes give another hash.
 */
export class RequestMatcher {
  private readonly hasher: RequestHasher;
  private readonly hasLostModel: boolean;

  constructor(
    private readonly history: History,
    rules: HashRules,
    /** The run that an offline one replays. */
    private readonly old?: History,
  ) {
    this.hasher = new RequestHasher(rules);
    this.hasLostModel = hasLostModel(history);
  }

  /** The recorded hash if the request counts as the one recorded for it, and otherwise its own. */
  hashOf(effect: Effect, own: EffectEntry | undefined): string {
    const hash = this.hasher.of(effect);
    const entry = own ?? this.old?.effects.get(effect.key);
    return entry && entry.hash !== hash && this.isEquivalent(effect, entry, entry === own)
      ? entry.hash
      : hash;
  }

  private isEquivalent(effect: Effect, entry: EffectEntry, isOwn: boolean): boolean {
    if (effect.kind === "model" && entry.kind === "model") return this.isSamePrompt(effect, entry, isOwn);
    if (globalThis.SPEXC_NO_TOOLS) return false;
    if (effect.kind !== "tool" || effect.step.kind !== "tool" || entry.kind !== "tool") return false;
    const isFormat1 = (isOwn ? this.history : this.old)?.setup.marks !== undefined;
    return isFormat1 && isSameButForNotation(effect.request, entry.request);
  }

  /** Hashes the request with the recorded descriptions of its tools, and the recorded model if that is gone. */
  private isSamePrompt(effect: Effect<"model">, entry: EntryOf<"model">, isOwn: boolean): boolean {
    const { model, tools } = effect.request;
    const recorded = entry.request;
    const isReplaced = isOwn ? this.hasLostModel : recorded.model === formerNameOf(model);
    const request: ModelRequest = {
      ...effect.request,
      model: isReplaced ? recorded.model : model,
      tools: tools.map((tool) => recorded.tools.find(({ name }) => name === tool.name) ?? tool),
    };
    return this.hasher.of({ ...effect, request }) === entry.hash;
  }
}

/** spexc 0.1.0 did not escape the values in commands and code, and wrote a list or a map in text as Python does. */
function isSameButForNotation(request: ToolRequest, recorded: ToolRequest): boolean {
  const plain = ({ name, arguments: given }: ToolRequest): string =>
    toJson([name, given])
      .replace(/["'\\[\],]/g, "")
      .replace(/\b(?:True|False|None)\b/g, (word) => (word === "None" ? "null" : word.toLowerCase()));
  return plain(request) === plain(recorded);
}

/** Whether the run has to change models. `--model` changes those of all steps, so it holds for the whole run. */
function hasLostModel({ entries, windows }: History): boolean {
  return (
    [...windows.keys()].some(retirementOf) ||
    entries.some((entry) => entry.kind === "end" && entry.missingModel)
  );
}

/** The name that spexc 0.1.0 recorded for this model. */
export function formerNameOf(model: string): string {
  return model === DEFAULTS.model ? FORMER_DEFAULT : model;
}
