/** Finds the table among a spreadsheet's cells: below its titles, and without empty rows and columns, totals and notes. */

import { asText, mapOf, numberIn, type Value } from "../core/index.js";
import { UsageError } from "../files/usage-error.js";
import { withoutNotes } from "./notes.js";
import { columnKey, DataRow } from "./row.js";
import { withoutSummaries } from "./summaries.js";
import type { Table, TableOptions } from "./table.js";

/** How far down a header is looked for. */
export const TOP_ROWS = 30;

/** A row that holds something. An empty cell is `""`. */
export interface Line<Cell extends Value = Value> {
  readonly number: number;
  readonly cells: readonly Cell[];
  readonly followsGap: boolean;
}

export function gridTable(
  path: string,
  lines: readonly Line[],
  { columns, notify, keepsAllRows }: TableOptions,
  delimiter?: string,
): Table {
  const header = findHeader(lines.slice(0, TOP_ROWS), columns);
  if (!header) return { columns: [], rows: [] };
  if (header !== lines[0]) notify(`Left out as a title: what is above ${path}:${header.number}`);
  const names = header.cells.map((cell) => asText(cell).trim());
  const keys = names.map(columnKey);
  const twice = names.find((name, index) => name !== "" && keys.indexOf(columnKey(name)) < index);
  if (twice !== undefined)
    throw new UsageError(`${path}:${header.number}: two columns are called \`${twice}\``);

  // Files that were joined end to end repeat their header.
  const isHeader = ({ cells }: Line): boolean =>
    !keepsAllRows && names.every((name, index) => name === (cells[index] ?? ""));
  const below = lines.filter(({ number }) => number > header.number);
  const repeats = below.filter(isHeader).map(({ number }) => `${path}:${number}`);
  if (repeats.length > 0) notify(`Left out as a repeat of the header: ${repeats.join(", ")}`);
  for (const [index, name] of names.entries())
    if (name === "" && below.some(({ cells }) => (cells[index] ?? "") !== ""))
      notify(`Left out, since it has no name: column ${index + 1} of ${path}`);
  const rows = below
    .filter((line) => !isHeader(line))
    .map(({ number, cells, followsGap }) => {
      const place = `${path}:${number}`;
      if (cells.slice(names.length).some((cell) => cell !== ""))
        throw new UsageError(
          `${place}: this row has ${cells.length} cells, and the header ${names.length}. Put quotes around a cell that holds ${JSON.stringify(delimiter)}`,
        );
      const named = names.flatMap((name, index) =>
        name === "" ? [] : [[name, cells[index] ?? ""] as const],
      );
      return new DataRow(place, mapOf(named), delimiter, followsGap);
    });
  return {
    columns: names.filter(Boolean),
    rows: keepsAllRows ? rows : withoutSummaries(withoutNotes(rows, notify), notify),
  };
}

export function knownColumnsIn({ cells }: Line, columns: readonly string[]): number {
  const keys = new Set(cells.map((cell) => columnKey(asText(cell))));
  return new Set(columns.map(columnKey).filter((key) => key !== "" && keys.has(key))).size;
}

/** The first line that names the most of the columns, or failing that the first that is not a title. */
export function findHeader(lines: readonly Line[], columns: readonly string[]): Line | undefined {
  const likely =
    belowTitles(lines.filter(({ cells }) => cells.filter((cell) => cell !== "").length > 1)) ?? lines[0];
  const rankOf = (line: Line): number => 2 * knownColumnsIn(line, columns) + Number(line === likely);
  return lines.toSorted((a, b) => rankOf(b) - rankOf(a))[0];
}

/** A title can have several cells too, as `Exported, 2027` has. A header spans the table, and has no figures. */
function belowTitles(lines: readonly Line[]): Line | undefined {
  const widths = lines.map(widthOf);
  const widest = lines[widths.indexOf(Math.max(...widths))];
  const isFirstNarrow = widths.filter((width) => width > (widths[0] ?? 0)).length > lines.length / 2;
  const isWords = widest?.cells.every((cell) => numberIn(cell) === undefined);
  return isWords && (isFirstNarrow || widest?.followsGap) ? widest : lines[0];
}

function widthOf({ cells }: Line): number {
  return cells.findLastIndex((cell) => cell !== "") + 1;
}
