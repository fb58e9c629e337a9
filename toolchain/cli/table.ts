import { columnsOf } from "../../compiler/diagnostics/formats/columns.js";
import { printable } from "../../runtime/hosts/display.js";

/** The columns from `firstFigure` up to `endOfFigures` are right-aligned. */
export function printTable(
  rows: readonly string[][],
  firstFigure: number,
  endOfFigures: number = Infinity,
): void {
  const cells = rows.map((row) => row.map(printable).map((text) => ({ text, width: columnsOf(text) })));
  const widths: number[] = [];
  for (const row of cells)
    row.forEach(({ width }, column) => (widths[column] = Math.max(widths[column] ?? 0, width)));
  const lines = cells.map((row) =>
    row.map(({ text, width }, column) => {
      const padding = " ".repeat((widths[column] ?? 0) - width);
      return column >= firstFigure && column < endOfFigures ? padding + text : text + padding;
    }),
  );
  console.log(lines.map((line) => line.join("  ").trimEnd()).join("\n"));
}
