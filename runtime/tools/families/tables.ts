import { posix } from "node:path";
import { distance } from "fastest-levenshtein";
import { describe, isMap, type ValueMap } from "../../core/index.js";
import { readTable, TABLE_NAMES } from "../../tables/read.js";
import { columnsOf } from "../../tables/records.js";
import { columnKey } from "../../tables/row.js";
import { DoubtfulRow } from "../../tables/table.js";
import { filledTable, typedTable } from "../../tables/values.js";
import { tableContent } from "../../tables/write.js";
import type { Family } from "../define.js";
import { warn } from "../toolbox.js";

export const tools: Family = {
  table_read: {
    description:
      "Read the rows of a .csv, .tsv, .jsonl, .json or .xlsx file, each as a map from column to value. An empty cell is null.",
    parameters: {
      sheet: "The name of the sheet (default the first)",
      columns: "Some names in the header, if it cannot be told from the titles above it",
      text: "Columns to keep as text, although they hold numbers",
      decimal: "The decimal mark, if the numbers do not show it",
      encoding: "Of a file that is not Unicode, such as windows-1252",
      all_rows: "Keep totals and notes under the table",
    },
    async run({ path, columns = [], text = [], decimal, all_rows, ...format }, call) {
      // The path of a file value's copy means nothing to its user.
      const name = call.files?.copies.includes(path) ? posix.basename(path) : path;
      checkName(name);
      const notes: string[] = [];
      const options = {
        ...format,
        columns,
        keepsAllRows: all_rows,
        keepsLineEndings: true,
        notify: (note: string) => notes.push(note),
      };
      const table = await readTable(name, call.workspace.read(path), options).catch((error: unknown) => {
        throw error instanceof DoubtfulRow
          ? new Error(`${error.message}. To keep every row, set \`all_rows\``)
          : error;
      });
      const [first] = table.rows;
      const unknown = first && text.find((column) => !table.rows.some((row) => row.find(column)));
      if (unknown !== undefined)
        throw new Error(`${name} has no column \`${unknown}\`. Its columns: ${table.columns.join(", ")}`);
      // A model reads the notes, but a program may not.
      if (call.fullOutput) for (const note of notes) warn(call.options, note);
      return {
        ...(/jsonl?$/i.test(path) ? filledTable(table) : typedTable(table, { text, decimal })),
        notes,
      };
    },
  },

  table_write: {
    description:
      "Write rows, each a map from column to value, as a .csv, .tsv, .jsonl, .json or .xlsx file. No cell becomes a formula.",
    parameters: { columns: "Which columns to write, in order (default all)" },
    idempotent: true,
    async run({ path, rows, columns }, { workspace, options }) {
      checkName(path);
      const records = rows.map((row, index): ValueMap => {
        if (isMap(row)) return row;
        throw new Error(`row ${index + 1} must be a map from column to value, but it is ${describe(row)}`);
      });
      const keys = columnsOf(records);
      const empty = columns && records.length > 0 ? emptyColumns(columns, keys) : [];
      const content = await tableContent(path, columns ?? keys, records);
      for (const column of empty)
        warn(
          options,
          `the column \`${column}\` of ${path} is empty, since no row has that key. The rows have: ${keys.join(", ")}`,
        );
      return { ...workspace.write(path, content), rows: records.length };
    },
  },
};

function checkName(path: string): void {
  if (!TABLE_NAMES.test(path)) throw new Error(`${path} must end in .csv, .tsv, .jsonl, .json or .xlsx`);
}

/** The columns that no row has, as with an optional field. Throws for one that resembles a key which is left out. */
function emptyColumns(columns: readonly string[], keys: readonly string[]): string[] {
  const empty = columns.filter((column) => !keys.includes(column));
  const unused = keys.filter((key) => !columns.includes(key));
  for (const column of empty) {
    const meant = unused.find((key) => isMisspelling(columnKey(column), columnKey(key)));
    if (meant !== undefined)
      throw new Error(`\`columns\` has \`${column}\`, but no row has that key. Did you mean \`${meant}\`?`);
  }
  return empty;
}

/** Names with other digits, such as `line1` and `line2`, are different fields. */
function isMisspelling(name: string, key: string): boolean {
  const haveSameDigits = name.replace(/\D/g, "") === key.replace(/\D/g, "");
  return haveSameDigits && distance(name, key) <= Math.min(2, Math.floor((key.length - 1) / 2));
}
