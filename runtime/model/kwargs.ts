/** Reads `model_kwargs`, whose names are part of the language and the same for every protocol. */

import { isMap, modelsIn, show, type ModelRequest, type Value, type ValueMap } from "../core/index.js";
import { readName } from "./route.js";

/** Every provider takes these, under one name or another. */
const PORTABLE = new Set(["max_tokens", "max_completion_tokens", "max_output_tokens", "top_p", "stop"]);

/**
 * The fields of `model_kwargs` that were written for a model of another provider, which may include its key. With an
 * `api_base`, all models are at one server.
 */
export function foreignFields({ model, apiBase, writtenFor = {} }: ModelRequest): string[] {
  return Object.entries(apiBase ? {} : writtenFor).flatMap(([field, other]) =>
    PORTABLE.has(field) || readName(modelsIn(other)[0]).provider === readName(model).provider ? [] : field,
  );
}

/** The fields that go in the body, and apart from them the cap on the reply's tokens. */
export function fieldsOf({ fields }: Pick<ModelRequest, "fields">): { fields: ValueMap; cap?: Value } {
  const { extra_body: extra, extra_headers: _headers, api_key: _key, ...own } = fields;
  const set = Object.entries({ ...own, ...(isMap(extra) && extra) }).filter(([, value]) => value !== null);
  const { max_tokens, max_completion_tokens, max_output_tokens, ...rest } = Object.fromEntries(set);
  return { fields: rest, cap: max_output_tokens ?? max_completion_tokens ?? max_tokens };
}

export function keyIn({ api_key: key }: ValueMap = {}): string | undefined {
  return show(key ?? "").trim() || undefined;
}

export function headersIn({ extra_headers: headers }: ValueMap): Record<string, string> {
  const entries = Object.entries(isMap(headers) ? headers : {});
  return Object.fromEntries(entries.map(([name, value]) => [name.toLowerCase(), show(value)]));
}
