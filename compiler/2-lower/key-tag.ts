import type { Tag } from "./label-tags.js";

export const NO_KEY_PARAMETER =
  "`@idempotencyKey` must be followed by the name of one string parameter, which gets the key.";

/** The name after `@idempotencyKey` in a function's doc comment. It is empty if the tag has none. */
export function keyParameterIn(tags: readonly Tag[]): string | undefined {
  const tag = tags.find(({ name }) => name === "idempotencyKey");
  return tag && (/[\p{ID_Continue}$]+/u.exec(tag.text)?.[0] ?? "");
}
