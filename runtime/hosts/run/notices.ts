import type { Env } from "../../files/env.js";
import type { Setup } from "../../journal/entries.js";
import type { Secrets } from "../../journal/secrets.js";
import type { Changes } from "./variables.js";

/** What a person should know before a run continues from a journal. */
export function openingNotices(
  setup: Setup,
  replayed: Setup | undefined,
  changes: Changes,
  secrets: Secrets,
  env: Env,
): string[] {
  const unverified = setup.marks?.filter((name) => env[name] && !secrets.has(name)) ?? [];
  return [
    changes.kept.length > 0 &&
      `The run keeps the values that it began with for ${changes.kept.join(", ")}. A replay would take the new ones.`,
    unverified.length > 0 &&
      `spexc 0.1.0 masked ${unverified.join(", ")} in this journal and kept no digest. The recorded text is read with the current value.`,
    setup.replay &&
      !replayed &&
      `${setup.replay.runDir} no longer exists, so nothing more is reused from it.`,
    replayed?.replies !== undefined &&
      setup.replies === undefined &&
      "The replayed run was scripted: its reused replies did not come from a model.",
  ].filter((notice) => typeof notice === "string");
}

/** The variables that have changed since the journal was written. Unlike a notice, a warning is journaled. */
export function openingWarnings({ rotated, settings }: Changes): string[] {
  return [
    ...rotated.map(
      (name) => `${name} has changed. Finished calls are kept, and later ones use the new value`,
    ),
    ...settings.map(
      (name) =>
        `${name} has changed, which counts as a changed input. To continue as before, restore its value. If it is a rotated key, name it in SPEXC_SECRETS`,
    ),
  ];
}
