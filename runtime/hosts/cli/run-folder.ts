import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { OUTPUTS } from "../../core/index.js";
import { UsageError } from "../exit.js";

const RUNS = join(".spexc", "runs");

export function newRunId(workflow: string): string {
  const time = new Date()
    .toISOString()
    .replace(/[-:]/g, "")
    .replace("T", "-")
    .replace(/\.(\d+)Z/, "-$1");
  return `${safe(workflow)}_${time}${randomBytes(2).toString("hex")}`;
}

export function defaultFolder(runId: string): string {
  return join(RUNS, safe(runId));
}

export function latestFolder(workflow: string): string {
  const isOwn = (name: string): boolean => name.replace(/_\d{8}-\d{6}-\w+$/, "") === safe(workflow);
  const latest = existsSync(RUNS) ? readdirSync(RUNS).filter(isOwn).toSorted().at(-1) : undefined;
  if (latest === undefined) throw new UsageError(`there is no run of ${workflow} in ${RUNS} to resume`);
  return join(RUNS, latest);
}

export function createFolder(folder: string): void {
  if (existsSync(join(folder, "journal.jsonl")))
    throw new UsageError(`${folder} holds a run already. Add --resume to continue it`);
  mkdirSync(join(folder, "workspace", OUTPUTS), { recursive: true, mode: 0o700 });
}

function safe(name: string): string {
  return name.replace(/[^\p{L}\p{N}_-]+/gu, "_").slice(0, 80);
}
