import type { Report } from "./report.js";
import { percent } from "./summary.js";

const [WIDTH, ROW, TOP, BOTTOM, RIGHT] = [900, 34, 8, 44, 70];
const LETTER_WIDTH = 7.5;
const MAX_LABEL_LENGTH = 48;

/** A bar for each arm, with its interval. It is a template for `plotView`. */
export const PLOT = `<svg viewBox="0 0 ${WIDTH} {{height}}" role="img" aria-label="{{title}}">
{{#ticks}}<line class="grid" x1="{{x}}" x2="{{x}}" y1="0" y2="{{floor}}"/><text x="{{x}}" y="{{floor}}" dy="16" text-anchor="middle">{{label}}</text>
{{/ticks}}<text x="{{middle}}" y="{{floor}}" dy="38" text-anchor="middle">{{title}}</text>
{{#bars}}<g transform="translate(0 {{y}})"><text x="{{left}}" dx="-10" dy="4" text-anchor="end">{{label}}</text>
<rect class="{{mode}}" x="{{left}}" y="-11" width="{{length}}" height="22"/>
<path class="interval" d="M{{low}} -6v12m0 -6H{{high}}m0 -6v12"/><text class="value" x="${WIDTH}" dy="4" text-anchor="end">{{value}}</text></g>
{{/bars}}</svg>`;

export function plotView({ arms, metric }: Report): object {
  const labels = arms.map(({ mode, model }) => `${mode}, ${model}`.slice(0, MAX_LABEL_LENGTH));
  const left = 20 + LETTER_WIDTH * Math.max(...labels.map(({ length }) => length));
  const at = (share: number): number => Number((left + share * (WIDTH - RIGHT - left)).toFixed(1));
  const floor = TOP + ROW * arms.length;
  return {
    title: `The ${metric}, with its 95% confidence interval`,
    height: floor + BOTTOM,
    floor,
    left,
    middle: at(0.5),
    ticks: [0, 20, 40, 60, 80, 100].map((tick) => ({ x: at(tick / 100), label: `${tick}%` })),
    bars: arms.map(({ mode, score }, index) => ({
      mode,
      label: labels[index],
      y: TOP + ROW * (index + 0.5),
      length: at(score.mean) - left,
      low: at(score.low),
      high: at(score.high),
      value: percent(score.mean),
    })),
  };
}
