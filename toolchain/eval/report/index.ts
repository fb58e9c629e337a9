import { constants, copyFileSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { join, parse } from "node:path";
import { obtain } from "../../../runtime/core/index.js";
import { counted, oneLine } from "../../../runtime/hosts/display.js";
import { disk, write } from "../../system/files.js";
import type { Setting } from "../setting.js";
import { reportPage } from "./page.js";
import { reportJson, type Report } from "./report.js";
import { armName, shortened } from "./summary.js";

const MAX_CAUSES = 5;
const MAX_CAUSE_LENGTH = 400;

/** The name of the latest report's files, and the folder that keeps a copy of each report. */
export const [LATEST, KEPT] = ["report", "reports"];

/** Returns the paths that it wrote. The caller holds the folder's lease. */
export function writeReport(report: Report, { folder, data }: Setting): string[] {
  // spexc 0.1.0 kept no copy.
  if (!existsSync(join(folder, KEPT))) keepLatest(folder);
  const files = new Map([
    [`${LATEST}.json`, `${reportJson(report)}\n`],
    [`${LATEST}.html`, reportPage(report, data.items)],
  ]);
  const { prediction } = data;
  if (prediction)
    for (const [arm, { mode, model }] of report.arms.entries()) {
      const lines = report.items.map(({ id, trials }) =>
        JSON.stringify(prediction({ id, model, result: trials[arm]?.result })),
      );
      const name = `predictions/${mode}-${model.replace(/[^\w.-]+/g, "_")}.jsonl`;
      // A partial file could be mistaken for a complete one.
      if (report.arms[arm]?.unfinished) rmSync(join(folder, name), { force: true });
      else files.set(name, `${lines.join("\n")}\n`);
    }
  for (const [name, text] of files) write(join(folder, name), text);
  return [...[...files.keys()].map((name) => join(folder, name)), ...keepLatest(folder)];
}

function keepLatest(folder: string): string[] {
  mkdirSync(join(folder, KEPT), { recursive: true });
  const last = disk
    .list(join(folder, KEPT))
    .reduce((most, path) => Math.max(most, Number(parse(path).name) || 0), 0);
  return [".json", ".html"].flatMap((ending) => {
    const [from, to] = [
      join(folder, LATEST + ending),
      join(folder, KEPT, String(last + 1).padStart(4, "0") + ending),
    ];
    if (!existsSync(from)) return [];
    copyFileSync(from, to, constants.COPYFILE_EXCL);
    return to;
  });
}

/** Why runs have no score, with those of one cause on one line. */
export function troubleLines(report: Report): string[] {
  const { items, arms } = report;
  const causes = new Map<string, string[]>();
  for (const { id, trials } of items)
    for (const [arm, { status, message }] of trials.entries()) {
      if (status === "scored") continue;
      const cause = `${status}: ${shortened(oneLine(message ?? ""), MAX_CAUSE_LENGTH)}`;
      obtain(causes, cause, () => []).push(arms.length > 1 ? `${id} (${armName(report, arm)})` : id);
    }
  const lines = [...causes].map(
    ([cause, [first, ...rest]]) =>
      `item ${first}${rest.length > 0 ? ` and ${rest.length} more` : ""} ${cause}`,
  );
  const more = lines.length - MAX_CAUSES;
  return more > 0 ? [...lines.slice(0, MAX_CAUSES), `The report has ${counted(more, "more cause")}.`] : lines;
}
