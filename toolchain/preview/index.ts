/** The first request of one model step. It comes from the emitted code and the real host, and is never sent. */

import { join } from "node:path";
import { withQuotations } from "../../compiler/5-optimize/guard/quoting.js";
import type { CheckedProgram } from "../../compiler/project.js";
import { keysOf, withoutTries } from "../../runtime/core/index.js";
import type { Flags } from "../../runtime/hosts/cli/flags.js";
import { readMapFile } from "../../runtime/hosts/setup/data-file.js";
import { loadProgram } from "../system/load.js";
import { captureRequest } from "./capture.js";
import { fitsId, locateStep, nameOf, type Located } from "./locate.js";
import { showRequest } from "./request.js";
import type { ShownRequest } from "./shown.js";
import { SLICED_NAME, sliceFor } from "./slice.js";

export type Preview = ShownRequest & {
  readonly step: string;
  readonly name: string | null;
  /** The variables that have a placeholder such as `<draft>`, because only a run could compute them. */
  readonly placeholders: readonly string[];
  /** Whether earlier turns of the conversation are left out, because they depend on a branch or a loop. */
  readonly lacksTurns: boolean;
};

export interface PreviewOptions {
  /** A bundle's flags. With `replay`, the values are those of that recorded run. */
  readonly flags: Flags;
  /** An empty folder, which the caller deletes. */
  readonly scratch: string;
  readonly notify: (message: string) => void;
}

/** Throws if the step cannot be reached with these values. */
export async function previewStep(
  checked: CheckedProgram,
  written: string | undefined,
  { flags, scratch, notify }: PreviewOptions,
): Promise<Preview> {
  // A slice does not show where its values came from.
  const program = { ...checked, analysis: withQuotations(checked.analysis) };
  const located = locateStep(program.analysis.program, written);
  const setting = { flags: { ...flags, source: program.path }, runDir: join(scratch, "run"), notify };
  const slice =
    flags.replay === undefined ? sliceFor(program.analysis, located, await namesGivenIn(flags)) : undefined;
  const captured = slice
    ? await captureRequest(
        await loadProgram({ ...program, analysis: slice.analysis }),
        { isWanted: ({ name }) => name === SLICED_NAME, unchecked: slice.unchecked },
        setting,
      )
    : await captureRequest(
        await loadProgram(program),
        { isWanted: ({ id }) => fitsId(located.id, withoutTries(id)) },
        {
          ...setting,
          flags: { ...setting.flags, offline: true },
        },
      );
  const { placeholders = [], lacksTurns = false } = slice ?? {};
  if ("ending" in captured)
    throw new Error(explain(located, captured.ending, slice ? placeholders : undefined));
  return {
    step: slice ? located.id : captured.step.id,
    name: (slice ? nameOf(located.step) : captured.step.name) ?? null,
    placeholders,
    lacksTurns,
    ...(await showRequest(captured, setting.runDir)),
  };
}

async function namesGivenIn({ param = [], params }: Flags): Promise<string[]> {
  const inFile = params === undefined ? [] : keysOf(await readMapFile(params)).map(String);
  // A pair with no name is reported where the values are read.
  return [...new Set([...inFile, ...param.flatMap((pair) => /^[^=]+(?==)/.exec(pair)?.[0] ?? [])])];
}

function explain({ id }: Located, ending: string, placeholders: readonly string[] | undefined): string {
  if (!placeholders) return `the recorded run does not lead to step ${id}: ${ending}`;
  const advice = placeholders.length > 0 ? `. Give ${placeholders.join(", ")} with --param` : "";
  return `the request of step ${id} cannot be built: ${ending}${advice}`;
}
