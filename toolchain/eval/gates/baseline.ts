/** Reads the report of an earlier evaluation. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { messageOf, problemsWith } from "../../../runtime/core/index.js";
import { decode, unicodeEncodingOf } from "../../../runtime/files/encoding.js";
import { readBytes } from "../../../runtime/files/text.js";
import { UsageError } from "../../../runtime/hosts/exit.js";
import { realPathOf } from "../../../runtime/sandbox/mounts.js";
import type { EvalFlags } from "../flags.js";
import { KEPT, LATEST } from "../report/index.js";

const MAX_MEGABYTES = 500;

/** What a comparison reads. A report of spexc 0.1.0 has no hashes. */
const BASELINE = z.object({
  isScripted: z.boolean(),
  arms: z.array(z.object({ mode: z.string(), model: z.string() })),
  items: z.array(
    z.object({
      id: z.string(),
      inputsHash: z.optional(z.string()),
      scorerHash: z.optional(z.string()),
      expected: z.optional(z.json()),
      trials: z.array(
        z.object({
          status: z.string(),
          score: z.number().check(z.gte(0), z.lte(1)),
          result: z.optional(z.json()),
        }),
      ),
    }),
  ),
});

export type Baseline = z.output<typeof BASELINE>;

export function readBaseline(flags: EvalFlags, folder: string): Baseline | undefined {
  const { baseline: path, updateBaseline, replies } = flags;
  if (path === undefined) {
    if (updateBaseline) throw new UsageError("--update-baseline needs --baseline, which names the file");
    return undefined;
  }
  // A drop would be the baseline of the next attempt, which would pass.
  if (realPathOf(path) === realPathOf(join(folder, `${LATEST}.json`)))
    throw new UsageError(
      `each evaluation replaces ${path}, so it cannot be the baseline. Give a copy, or one of ${join(folder, KEPT)}`,
    );
  if (!existsSync(path)) {
    if (updateBaseline) return undefined;
    throw new UsageError(`there is no baseline ${path}. --update-baseline writes it`);
  }
  // A file that is to be replaced must be a report too.
  const baseline = reportAt(path);
  if (updateBaseline) return undefined;
  if (baseline.isScripted !== (replies !== undefined))
    throw new UsageError(`only one of ${path} and this evaluation has scripted replies`);
  return baseline;
}

function reportAt(path: string): Baseline {
  const bytes = readBytes(path, MAX_MEGABYTES);
  try {
    const written = JSON.parse(decode(bytes, unicodeEncodingOf(bytes) ?? "utf-8"));
    const problems = problemsWith(BASELINE, written);
    if (problems) throw new Error(problems);
    return written;
  } catch (error) {
    throw new UsageError(`${path} is not a JSON report of spexc eval: ${messageOf(error)}`);
  }
}
