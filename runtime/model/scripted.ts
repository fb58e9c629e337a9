import {
  assistantMessage,
  entriesOf,
  isList,
  isMap,
  lookUp,
  show,
  toJson,
  type AssistantMessage,
  type Effect,
  type Value,
  type ValueMap,
} from "../core/index.js";
import type { Model } from "./model.js";
import { received } from "./received.js";

/**
 * A model that reads its replies from a map. A key is a step's id, its name, or an id with `*` for any one part, and
 * `*` alone matches every step. A list gives the step's turns in order. Nothing depends on the order of arrival.
 */
export function scriptedModel(script: ValueMap): Model {
  const patterns = entriesOf(script)
    .map(([key, replies]) => ({ key: String(key), replies }))
    .filter(({ key }) => /^[\w.*]+$/.test(key) && key.includes("*") && key !== "*")
    .map(({ key, replies }) => ({
      pattern: new RegExp(`^${key.replaceAll(".", "\\.").replaceAll("*", "[^.]+")}$`),
      replies,
    }));
  return {
    checkReady: () => {},
    contextWindow: () => 128_000,
    hasPrice: () => true,
    async ask(effect) {
      const { id, name = id } = effect.step;
      const replies =
        lookUp(script, id) ??
        patterns.find(({ pattern }) => pattern.test(id))?.replies ??
        lookUp(script, name) ??
        lookUp(script, "*");
      const turn = Number.parseInt(effect.key.slice(id.length + 1), 10);
      const reply = isList(replies) ? replies[turn - 1] : turn === 1 ? replies : undefined;
      if (reply === undefined)
        throw new Error(`the replies file has no reply for turn ${turn} of the step "${name}"`);
      return received(messageFor(reply, effect), effect.request);
    },
  };
}

/** `{call: {name, arguments}}` calls tools. Any other map, or a list inside the list of turns, is returned as JSON. */
function messageFor(reply: Value, { key }: Effect): AssistantMessage {
  const calls =
    isMap(reply) && Object.keys(reply).join() === "call" ? [reply["call"]].flat().filter(isMap) : [];
  if (calls.length === 0)
    return assistantMessage(typeof reply === "string" ? reply : toJson(reply, { ensureAscii: false }));
  return assistantMessage(
    "",
    calls.map((call, index) => ({
      id: `call_${key.replace(/\W/g, "_")}_${index + 1}`,
      name: show(call["name"] ?? ""),
      arguments: toJson(call["arguments"] ?? {}),
    })),
  );
}
