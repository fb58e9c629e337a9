import { CsvError, parse } from "csv-parse/sync";
import { UsageError } from "../../../runtime/hosts/exit.js";
import { columnKey, DataRow } from "./row.js";

const DELIMITERS = [",", ";", "\t", "|"];
/** How far down a header is looked for. */
const TOP_ROWS = 30;
const MAX_LINE_LENGTH = 16_000_000;

interface Line {
  readonly number: number;
  readonly cells: readonly string[];
  readonly followsGap: boolean;
}

/** Reads CSV or TSV as a spreadsheet saves it: with any delimiter, titles above the header, and empty rows and columns. */
export function tableRows(path: string, text: string, columns: readonly string[]): DataRow[] {
  const long = text.split("\n").findIndex((line) => line.length > MAX_LINE_LENGTH);
  if (long >= 0)
    throw new UsageError(`${path}:${long + 1}: this line has more than ${MAX_LINE_LENGTH} characters`);
  const found = findHeader(text, columns);
  if (!found) return [];
  const { delimiter, header } = found;
  const names = header.cells;
  const keys = names.map(columnKey);
  const twice = names.find((name, index) => name !== "" && keys.indexOf(columnKey(name)) < index);
  if (twice !== undefined)
    throw new UsageError(`${path}:${header.number}: two columns are called \`${twice}\``);

  const { lines, problem } = linesOf(text, delimiter);
  if (problem !== undefined) throw new UsageError(`${path}:${problem}`);
  const fence = lines.find(({ cells }) => cells.length === 1 && /^```\w*$/.test(cells[0] ?? ""));
  if (fence) throw new UsageError(`${path}:${fence.number}: remove the lines of the Markdown fence`);
  // Files that were joined end to end repeat their header.
  const isHeader = ({ cells }: Line): boolean => names.every((name, index) => name === (cells[index] ?? ""));
  return lines
    .filter((line) => line.number > header.number && !isHeader(line))
    .map(({ number, cells, followsGap }) => {
      const place = `${path}:${number}`;
      if (cells.slice(names.length).some((cell) => cell !== ""))
        throw new UsageError(
          `${place}: this row has ${cells.length} cells, and the header ${names.length}. Put quotes around a cell that holds ${JSON.stringify(delimiter)}`,
        );
      const named = names.flatMap((name, index) => (name === "" ? [] : [[name, cells[index] ?? ""]]));
      return new DataRow(place, Object.fromEntries(named), delimiter, followsGap);
    });
}

/** The first line that names the most of the columns, or failing that the first with several cells. */
function findHeader(
  text: string,
  columns: readonly string[],
): { delimiter: string; header: Line } | undefined {
  const wanted = new Set(columns.map(columnKey));
  const candidates = DELIMITERS.flatMap((delimiter) =>
    linesOf(text, delimiter, TOP_ROWS).lines.map((header) => {
      const filled = header.cells.filter((cell) => cell !== "");
      const known = new Set(filled.map(columnKey).filter((key) => wanted.has(key))).size;
      return { delimiter, header, rank: 2 * known + Number(filled.length > 1 && !isSetting(header)) };
    }),
  );
  return candidates.toSorted((a, b) => b.rank - a.rank || a.header.number - b.header.number)[0];
}

/** Excel's `sep=;`. */
function isSetting({ cells }: Line): boolean {
  return cells[0]?.startsWith("sep=") === true;
}

/** The lines that hold something, up to the first that cannot be read. */
function linesOf(text: string, delimiter: string, maxLines?: number): { lines: Line[]; problem?: string } {
  const lines: Line[] = [];
  let number = 1;
  let followsGap = false;
  try {
    parse(text, {
      delimiter,
      record_delimiter: "\n",
      relax_column_count: true,
      relax_quotes: true,
      trim: true,
      to_line: maxLines,
      on_record(record: string[], { lines: last }) {
        const cells = record.map((cell) => (cell.includes("\n") ? cell : cell.trim()));
        const isEmpty = cells.every((cell) => cell === "");
        if (!isEmpty) lines.push({ number, cells, followsGap });
        followsGap = isEmpty;
        number = last + 1;
        return null;
      },
    });
    return { lines };
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const cause =
      error.code === "CSV_QUOTE_NOT_CLOSED" ? "a quote is never closed" : "text follows a closing quote";
    return { lines, problem: `${number}: ${cause}. Inside a quoted cell, write a quote as ""` };
  }
}
