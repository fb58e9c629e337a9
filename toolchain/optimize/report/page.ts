import Mustache from "mustache";
import { asText } from "../../../runtime/core/index.js";
import { cell, CELL, HEAD } from "../../eval/report/page.js";
import { percent } from "../../eval/report/summary.js";
import { PLOT, plotView } from "./plot.js";
import type { Outcome, Report } from "./report.js";
import { candidateTable, headline, heldOutTable, remarks } from "./summary.js";

const STYLE = `
.figures :is(th, td):not(:first-child) { text-align: right; white-space: nowrap; }
.original circle { fill: #e6a23c; } .finalist circle { fill: #4db892; } .other circle { fill: #56a0d8; }
.dropped circle { fill: none; stroke: #56a0d8; stroke-width: 1.5; }
pre { font: 12px/1.4 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere; } pre span { display: block; }`;

const TABLE = `<div class="wide"><table class="figures"><thead><tr>{{#header}}<th>{{.}}</th>{{/header}}</tr></thead>
<tbody>{{#rows}}<tr>{{#cells}}<td>{{.}}</td>{{/cells}}</tr>
{{/rows}}</tbody></table></div>`;

const PAGE = `${HEAD}<style>${STYLE}</style></head>
<body><h1>{{headline}}</h1>
{{#heldOut}}${TABLE}{{/heldOut}}
{{#remarks}}<p>{{.}}</p>{{/remarks}}
{{#candidates}}<h2>Candidates</h2>
<p>These scores are on the validation items. The search chose by them, so they flatter the winner. A hollow point was dropped before it had seen them all.</p>
{{#plot}}${PLOT}{{/plot}}${TABLE}{{/candidates}}
{{#refused}}<p>Refused {{title}}: {{reason}}</p>{{/refused}}
{{#items.length}}<h2>Test items that changed</h2>
<div class="wide"><table id="items"><thead><tr><th>Item</th><th>Expected</th><th>Before</th><th>After</th></tr></thead>
<tbody>{{#items}}<tr>{{#cells}}${CELL}{{/cells}}</tr>
{{/items}}</tbody></table></div>{{/items.length}}
{{#diff.length}}<h2>The changes of #{{finalist}}</h2>
<pre>{{#diff}}<span class="{{kind}}">{{line}}</span>{{/diff}}</pre>{{/diff.length}}
</body></html>
`;

const LINE_KINDS: Readonly<Record<string, string>> = { "+": "right", "-": "wrong" };

export function reportPage(report: Report): string {
  const { heldOut, refused, finalist, diff, candidates } = report;
  const table = ([header, ...rows]: string[][]): object => ({
    header,
    rows: rows.map((cells) => ({ cells })),
  });
  return Mustache.render(PAGE, {
    headline: headline(report),
    remarks: remarks(report),
    heldOut: heldOut && table(heldOutTable(heldOut)),
    candidates: candidates.length > 0 && { ...table(candidateTable(report)), plot: plotView(report) },
    refused,
    finalist,
    items: heldOut?.changed.map(({ id, place, inputs, expected, before, after }) => ({
      cells: [
        cell("", `${id}: ${asText(Object.values(inputs)[0] ?? "")}`, [
          ["Place", place],
          ...Object.entries(inputs),
        ]),
        cell("", asText(expected ?? ""), [["Expected", expected]]),
        outcomeCell(before, after),
        outcomeCell(after, before),
      ],
    })),
    diff: (diff.match(/.+/g) ?? []).map((line) => ({ line, kind: LINE_KINDS[line.charAt(0)] ?? "" })),
  });
}

function outcomeCell({ score, result, feedback, runDir }: Outcome, other: Outcome): object {
  return cell(score > other.score ? "right" : "wrong", `${percent(score)} ${asText(result ?? "")}`, [
    ["Feedback", feedback],
    ["Result", result],
    ["Run", runDir],
  ]);
}
