import { rmSync } from "node:fs";
import { join } from "node:path";
import { obtain } from "../../../runtime/core/index.js";
import { counted, oneLine } from "../../../runtime/hosts/display.js";
import { write } from "../../system/files.js";
import type { Setting } from "../setting.js";
import { reportPage, shortened } from "./page.js";
import { reportJson, type Report } from "./report.js";

const MAX_CAUSES = 5;
const MAX_CAUSE_LENGTH = 400;

/** Returns the paths that it wrote. */
export function writeReport(report: Report, { folder, data }: Setting): string[] {
  const files = new Map([
    ["report.json", `${reportJson(report)}\n`],
    ["report.html", reportPage(report, data.items)],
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
  return [...files.keys()].map((name) => join(folder, name));
}

/** Why runs have no score, with those of one cause on one line. */
export function troubleLines({ items, arms }: Report): string[] {
  const causes = new Map<string, string[]>();
  for (const { id, trials } of items)
    for (const [arm, { status, message }] of trials.entries()) {
      if (status === "scored") continue;
      const cause = `${status}: ${shortened(oneLine(message ?? ""), MAX_CAUSE_LENGTH)}`;
      obtain(causes, cause, () => []).push(
        arms.length > 1 ? `${id} (${arms[arm]?.mode}, ${arms[arm]?.model})` : id,
      );
    }
  const lines = [...causes].map(
    ([cause, [first, ...rest]]) =>
      `item ${first}${rest.length > 0 ? ` and ${rest.length} more` : ""} ${cause}`,
  );
  const more = lines.length - MAX_CAUSES;
  return more > 0 ? [...lines.slice(0, MAX_CAUSES), `The report has ${counted(more, "more cause")}.`] : lines;
}
