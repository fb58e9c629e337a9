import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { asText, isMap, toJson, type Value, type ValueMap } from "../../runtime/core/index.js";
import { readText } from "../../runtime/files/text.js";
import { UsageError } from "../../runtime/hosts/exit.js";
import { loadEnv } from "../../runtime/hosts/setup/environment.js";
import { readTable } from "../../runtime/tables/read.js";
import { columnKey, DataRow } from "../../runtime/tables/row.js";
import { Masking } from "./masking.js";
import { recordingOf, type RunSource, type Saved } from "./recording.js";
import { SideFiles } from "./side-files.js";

/** Adds the run's inputs to a JSON Lines file, with its result, if it has one, as the expected answer. */
export async function saveAsRow(run: RunSource, path: string, given?: string): Promise<Saved> {
  const recording = await recordingOf(run);
  const { history, end, contents } = recording;
  const { inputs, runId } = history.setup;
  const isInput = (column: string): boolean => Object.keys(inputs).some((name) => columnKey(name) === column);
  if (Object.keys(inputs).length === 0) throw new UsageError("the run has no inputs, so it makes no row");
  const text = existsSync(path) ? readText(path, 500) : "";
  const { rows } = text.trim()
    ? await readTable(path, Buffer.from(text), { columns: [], notify() {} })
    : { rows: [] };
  const name = isInput("id") ? asText(inputs["id"] ?? "") : (given ?? runId);
  const earlier = rows.find((row) => asText(row.optional("id") ?? "") === name);
  if (earlier) throw new UsageError(`${earlier.place} has the id ${name} already. Give another with --name`);

  const masking = new Masking(loadEnv("", ""), [inputs, end.result ?? null], contents.values());
  const files = new SideFiles(path, name, masking);
  const result = end.status === "done" ? masking.value(end.result ?? null) : undefined;
  const row = {
    id: name,
    ...files.inputsOf(recording),
    ...(result !== undefined && expectedCells(result, rows, isInput)),
  };
  const written = new DataRow(path, row);
  const lacking = Object.keys(rows[0]?.cells ?? {}).filter(
    (column) => !written.find(column) && rows.every((other) => other.find(column)),
  );
  const folder = await files.writeFor(() => {
    const ending = (text && /\r\n?|\n/.exec(readFileSync(path, "utf8"))?.[0]) || "\n";
    mkdirSync(dirname(path), { recursive: true });
    appendFileSync(path, (/[^\n]$/.test(text) ? ending : "") + toJson(row, { ensureAscii: false }) + ending);
  });
  return { name, folder, masked: [...masking.used], result, lacking };
}

/** The result goes where the other rows have theirs: in one column, or in a column for each field. */
function expectedCells(
  result: Value,
  rows: readonly DataRow[],
  isInput: (column: string) => boolean,
): ValueMap {
  const isUsed = (column: string): boolean => rows.some((row) => row.find(column));
  const fields = Object.entries(isMap(result) ? result : {}).filter(
    ([name]) => isUsed(name) && !isInput(columnKey(name)) && columnKey(name) !== "id",
  );
  const columns = ["expected", "answer"].filter((each) => !isInput(each));
  const whole = columns.find((each) => isUsed(each) && !fields.some(([name]) => name === each));
  if (whole === undefined && fields.length > 0) return Object.fromEntries(fields);
  return { [whole ?? columns[0] ?? "result"]: result };
}
