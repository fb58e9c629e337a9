import Mustache from "mustache";
import { asText, type Value } from "../../../runtime/core/index.js";
import type { DataItem } from "../data/index.js";
import type { Trial } from "../evaluation.js";
import { gateLines } from "./gates.js";
import { PLOT, plotView } from "./plot.js";
import type { Report } from "./report.js";
import { fieldTable, FIRST_FIGURE, headline, percent, remarks, shortened, summaryTable } from "./summary.js";

/** An input may be a whole paper. The JSON report has each result in full. */
const MAX_TEXT_LENGTH = 2000;
const MAX_PREVIEW_LENGTH = 60;

/** The CSS class and the symbol of a score. */
const MARKS: Readonly<Record<number, [string, string]>> = { 0: ["wrong", "✗"], 1: ["right", "✓"] };

const STYLE = `
:root { color-scheme: light dark; --line: #8884; --soft: #8882; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 76rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.4rem; overflow-wrap: anywhere; } h2 { font-size: 1.1rem; margin-top: 2rem; }
svg { width: 100%; max-width: 60rem; font-size: 13px; fill: currentColor; }
.grid { stroke: var(--line); } .interval { stroke: currentColor; stroke-width: 1.5; fill: none; } .value { font-weight: 600; }
.workflow { fill: #56a0d8; } .cot { fill: #e6a23c; } .react { fill: #4db892; }
.wide { overflow-x: auto; margin: 1rem 0; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { border-bottom: 1px solid var(--line); padding: .35rem .6rem; text-align: left; vertical-align: top; }
#summary { white-space: nowrap; font-size: 14px; } #summary :is(th, td):nth-child(n + ${FIRST_FIGURE + 1}) { text-align: right; }
#items td { min-width: 5rem; overflow-wrap: anywhere; } #items td:first-child { min-width: 14rem; } details[open] { width: 28rem; }
summary { cursor: pointer; } dt { margin-top: .5rem; font-size: 12px; opacity: .7; }
dd { margin: 0; padding: .3rem; background: var(--soft); font: 12px/1.4 ui-monospace, monospace; white-space: pre-wrap; }
.right { background: #2da44e22; } .wrong { background: #d1242f1c; } .failed, .unfinished { background: #bf870033; }`;

/** Every value goes through Mustache's escaping, and the page's policy allows no script and no request. */
export const HEAD = `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{{headline}}</title><style>${STYLE}</style>`;

/** A template for `cell`. */
export const CELL = `<td class="{{kind}}"><details><summary>{{preview}}</summary><dl>{{#facts}}<dt>{{name}}</dt><dd>{{text}}</dd>{{/facts}}</dl></details></td>`;

const PAGE = `${HEAD}</head>
<body><h1>{{headline}}</h1>
{{#remarks}}<p>{{.}}</p>{{/remarks}}
{{#plot}}${PLOT}{{/plot}}
<div class="wide"><table id="summary"><thead><tr>{{#header}}<th>{{.}}</th>{{/header}}</tr></thead>
<tbody>{{#rows}}<tr>{{#cells}}<td>{{.}}</td>{{/cells}}</tr>
{{/rows}}</tbody></table></div>
{{#gates}}<h2>Gates</h2><pre class="wide" id="gates">{{.}}</pre>{{/gates}}
{{#fields}}<h2>Fields</h2><div class="wide"><table id="fields">{{#rows}}<tr>{{#cells}}<td>{{.}}</td>{{/cells}}</tr>
{{/rows}}</table></div>{{/fields}}
<h2>Items</h2>
<div class="wide"><table id="items"><thead><tr><th>Item</th><th>Expected</th>{{#arms}}<th>{{mode}}<br>{{model}}</th>{{/arms}}</tr></thead>
<tbody>{{#items}}<tr>{{#cells}}${CELL}{{/cells}}</tr>
{{/items}}</tbody></table></div>
</body></html>
`;

export function reportPage(report: Report, items: readonly DataItem[]): string {
  const [header, ...rows] = summaryTable(report);
  const fields = fieldTable(report).map((cells) => ({ cells }));
  return Mustache.render(PAGE, {
    headline: headline(report),
    remarks: remarks(report),
    plot: plotView(report),
    header,
    rows: rows.map((cells) => ({ cells })),
    gates: gateLines(report).join("\n"),
    fields: fields.length > 0 && { rows: fields },
    arms: report.arms,
    items: report.items.map(({ id, place, scorer, expected, trials }, index) => {
      const inputs = items[index]?.inputs ?? {};
      return {
        cells: [
          cell("", `${id}: ${asText(Object.values(inputs)[0] ?? "")}`, [
            ["Place", place],
            ...Object.entries(inputs),
          ]),
          cell("", expected === undefined ? `(${scorer})` : asText(expected), [
            ["Scorer", scorer],
            ["Expected", expected],
          ]),
          ...trials.map(trialCell),
        ],
      };
    }),
  });
}

function trialCell({ status, score, answer, message, note, result, runDir }: Trial): object {
  const [kind, mark] = status === "scored" ? (MARKS[score] ?? ["", percent(score)]) : [status, status];
  return cell(kind, `${mark} ${answer === null ? "no answer" : (answer ?? "")}`, [
    ["Why", message],
    ["Scorer's note", note],
    ["Result", result],
    ["Run", runDir],
  ]);
}

export function cell(
  kind: string,
  preview: string,
  facts: readonly (readonly [string, Value | undefined])[],
): object {
  return {
    kind,
    preview: shortened(preview, MAX_PREVIEW_LENGTH),
    facts: facts.flatMap(([name, value]) =>
      value === undefined ? [] : [{ name, text: shortened(asText(value), MAX_TEXT_LENGTH) }],
    ),
  };
}
