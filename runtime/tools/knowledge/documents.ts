import { parse } from "csv-parse/sync";
import { messageOf, type Passage } from "../../core/index.js";
import { delimiterOf } from "../../tables/delimited.js";
import { findHeader, TOP_ROWS } from "../../tables/grid.js";
import { decodeText, textOfHtml } from "../web/html.js";
import type { pagesOfPdf } from "../web/pdf.js";

/** A file's text: a PDF by page and a CSV file by row, so that an answer can name the place. */
export async function documentsIn(
  source: string,
  extension: string,
  bytes: Uint8Array,
  readPdf: typeof pagesOfPdf,
): Promise<Passage[]> {
  if (extension === "pdf")
    return (await readPdf(source, bytes)).map((text, index) => ({
      source: `${source}, page ${index + 1}`,
      text,
    }));
  if (extension === "html" || extension === "htm") return [{ source, text: textOfHtml(bytes) }];
  const text = decodeText(bytes).replace(/\r\n?/g, "\n");
  if (text.includes("\0")) throw new Error(`${source} is not text`);
  return extension === "csv" || extension === "tsv" ? rowsOf(source, text) : [{ source, text }];
}

/** Each row with its columns' names, numbered as a spreadsheet shows it. Unlike `readTable`, this leaves out no text. */
function rowsOf(source: string, text: string): Passage[] {
  // Excel's `sep=;` is no row.
  const lines = cellsOf(source, text.replace(/^"?sep=."?\n/, ""))
    .map((cells, index) => ({ number: index + 1, cells, followsGap: false }))
    .filter(({ cells }) => cells.some(Boolean))
    .map((line, index, all) => ({ ...line, followsGap: line.number > (all[index - 1]?.number ?? 0) + 1 }));
  const header = findHeader(lines.slice(0, TOP_ROWS), []);
  const names = lines.find((line) => line === header && line !== lines.at(-1));
  return lines
    .filter((line) => line !== names)
    .map(({ number, cells }) => {
      const labels = names && number > names.number ? names.cells : [];
      const named = cells.map((cell, column) =>
        cell && labels[column] ? `${labels[column]}: ${cell}` : cell,
      );
      return { source: `${source}, row ${number}`, text: named.filter(Boolean).join("\n") };
    });
}

function cellsOf(source: string, text: string): string[][] {
  try {
    const rows = parse(text, {
      delimiter: delimiterOf(text, []),
      relax_column_count: true,
      relax_quotes: true,
    });
    return rows.map((cells) => cells.map((cell) => cell.trim()));
  } catch (error) {
    throw new Error(`${source} cannot be read as CSV: ${messageOf(error)}`, { cause: error });
  }
}
