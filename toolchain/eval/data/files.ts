import { extname } from "node:path";
import { isList, isMap, messageOf, parseJson, type Value } from "../../../runtime/core/index.js";
import { readText } from "../../../runtime/files/text.js";
import { TOO_DEEP, YAML_LIMITS } from "../../../runtime/files/yaml.js";
import { UsageError } from "../../../runtime/hosts/exit.js";
import { withoutNotes } from "./notes.js";
import { DataRow } from "./row.js";
import { withoutSummaries } from "./summaries.js";
import { tableRows } from "./table.js";

const MAX_MEGABYTES = 500;
const FORMATS = /^\.(jsonl|ndjson|json|csv|tsv|txt|parquet)$/;

/** `columns` are names that a table's header is likely to hold, which distinguishes it from a title above it. */
export async function rowsIn(
  path: string,
  columns: readonly string[],
  notify: (message: string) => void,
): Promise<DataRow[]> {
  const format = extname(path).toLowerCase();
  if (!FORMATS.test(format))
    throw new UsageError(`${path}: data must be in a .jsonl, .json, .csv, .tsv or .parquet file`);
  if (format === ".parquet") return listedRows(path, await parquetRecords(path));
  const text = readText(path, MAX_MEGABYTES);
  return format.includes("json")
    ? jsonRows(path, text)
    : withoutSummaries(withoutNotes(tableRows(path, text, columns), notify), notify);
}

/** Both forms are accepted under either extension, as Hugging Face's `to_json` writes lines to a `.json` file. */
function jsonRows(path: string, text: string): DataRow[] {
  if (text.trimStart().startsWith("[")) {
    const records = readJson(path, text);
    return listedRows(path, isList(records) ? records : []);
  }
  return text.split("\n").flatMap((line, index) => {
    const place = `${path}:${index + 1}`;
    return line.trim() === "" ? [] : [rowOf(place, readJson(place, line))];
  });
}

function readJson(place: string, text: string): Value {
  try {
    return parseJson(text);
  } catch (error) {
    const help = /[{[,:]\s*[“‘]/.test(text)
      ? "Curly quotes do not quote anything in JSON. Use straight ones"
      : "The file must hold one JSON object on each line, or one list of them";
    throw new UsageError(`${place}: ${messageOf(error)}. ${help}`);
  }
}

async function parquetRecords(path: string): Promise<Value[]> {
  const { asyncBufferFromFile, parquetReadObjects } = await import("hyparquet");
  try {
    const records = await parquetReadObjects({ file: await asyncBufferFromFile(path) });
    const plain = (_: string, value: unknown): unknown =>
      typeof value === "bigint" ? parseJson(String(value)) : (value ?? null);
    return records.map((record) => JSON.parse(JSON.stringify(record, plain)));
  } catch (error) {
    throw new UsageError(`cannot read ${path} as Parquet: ${messageOf(error)}`);
  }
}

function listedRows(path: string, records: readonly Value[]): DataRow[] {
  return records.map((record, index) => rowOf(`${path}, row ${index + 1}`, record));
}

function rowOf(place: string, record: Value): DataRow {
  if (!isMap(record)) throw new UsageError(`${place}: a row must be an object, with a key for each column`);
  if (isDeeperThan(YAML_LIMITS.depth, record)) throw new UsageError(`${place}: ${TOO_DEEP}`);
  return new DataRow(place, record);
}

function isDeeperThan(levels: number, value: Value): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((part) => isDeeperThan(levels - 1, part));
}
