import { CsvError, parse } from "csv-parse/sync";
import { UsageError } from "../files/usage-error.js";
import { gridTable, knownColumnsIn, TOP_ROWS, type Line } from "./grid.js";
import type { Table, TableOptions } from "./table.js";

const DELIMITERS = [",", ";", "\t", "|"];
const LINE_END = /\r\n?|\n/;
const MAX_LINE_LENGTH = 16_000_000;

/** Reads CSV or TSV as a spreadsheet saves it, with any delimiter. */
export function delimitedTable(path: string, text: string, options: TableOptions): Table {
  const long = text.split(LINE_END).findIndex((line) => line.length > MAX_LINE_LENGTH);
  if (long >= 0)
    throw new UsageError(`${path}:${long + 1}: this line has more than ${MAX_LINE_LENGTH} characters`);
  const delimiter = delimiterOf(text, options.columns);
  const { lines, problem } = linesOf(text, delimiter);
  if (problem !== undefined) throw new UsageError(`${path}:${problem}`);
  const fence = lines.find(({ cells }) => cells.length === 1 && /^```\w*$/.test(cells[0] ?? ""));
  if (fence) throw new UsageError(`${path}:${fence.number}: remove the lines of the Markdown fence`);
  return gridTable(path, lines, options, delimiter);
}

/** The one with which a line names the most of the columns, or failing that the one that splits the most lines. */
export function delimiterOf(text: string, columns: readonly string[]): string {
  const candidates = DELIMITERS.map((delimiter) => {
    const { lines } = linesOf(text, delimiter, TOP_ROWS);
    const known = Math.max(0, ...lines.map((line) => knownColumnsIn(line, columns)));
    const split = lines.filter(({ cells }) => cells.length > 1);
    // In a table of one column, a delimiter in a few cells is an ordinary character.
    const isLikely = known === 0 && (split.length > lines.length / 2 || split[0] === lines[0]);
    return {
      delimiter,
      known,
      lines: isLikely ? split.length : 0,
      width: isLikely ? (split[0]?.cells.length ?? 0) : 0,
    };
  });
  const [best] = candidates.toSorted((a, b) => b.known - a.known || b.lines - a.lines || b.width - a.width);
  return best?.delimiter ?? ",";
}

/** The lines that hold something, up to the first that cannot be read. */
function linesOf(
  text: string,
  delimiter: string,
  maxLines?: number,
): { lines: Line<string>[]; problem?: string } {
  const lines: Line<string>[] = [];
  let number = 1;
  let followsGap = false;
  try {
    parse(text, {
      delimiter,
      record_delimiter: ["\r\n", "\n", "\r"],
      relax_column_count: true,
      relax_quotes: true,
      trim: true,
      to_line: maxLines,
      on_record(record: string[]) {
        const cells = record.map((cell) => (LINE_END.test(cell) ? cell : cell.trim()));
        const isEmpty = cells.every((cell) => cell === "");
        // Excel's `sep=;`.
        const isSetting = number === 1 && /^sep=.?$/.test(cells.join(""));
        if (!isEmpty && !isSetting) lines.push({ number, cells, followsGap });
        followsGap = isEmpty;
        // The parser counts a CRLF inside a cell as two lines.
        number += record.join().split(LINE_END).length;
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
