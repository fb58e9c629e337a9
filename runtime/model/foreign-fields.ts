import type { ModelRequest } from "../core/index.js";
import { readName } from "./route.js";

/** Every provider takes these, under one name or another. */
const PORTABLE = new Set(["max_tokens", "max_completion_tokens", "max_output_tokens", "top_p", "stop"]);

/**
 * The fields of `model_kwargs` that were written for a model of another provider, which may include its key. With an
 * `api_base`, all models are at one server.
 */
export function foreignFields({ model, apiBase, writtenFor = {} }: ModelRequest): string[] {
  return Object.entries(apiBase ? {} : writtenFor).flatMap(([field, other]) =>
    PORTABLE.has(field) || readName(other).provider === readName(model).provider ? [] : field,
  );
}
