import type { Spend } from "../../../runtime/journal/history.js";
import { percent } from "../../eval/report/summary.js";
import type { Report } from "./report.js";

const [WIDTH, HEIGHT, LEFT, TOP, RIGHT, BOTTOM] = [900, 400, 50, 16, 50, 48];
const FLOOR = HEIGHT - BOTTOM;
const FIFTHS = [0, 1, 2, 3, 4, 5];

/** A point for each candidate, with its interval. It is a template for `plotView`. */
export const PLOT = `<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="Validation score against {{axis}}">
{{#scores}}<line class="grid" x1="${LEFT}" x2="${WIDTH - RIGHT}" y1="{{y}}" y2="{{y}}"/><text x="${LEFT - 8}" y="{{y}}" dy="4" text-anchor="end">{{label}}</text>
{{/scores}}{{#costs}}<text x="{{x}}" y="${FLOOR + 18}" text-anchor="middle">{{label}}</text>
{{/costs}}<text x="${WIDTH / 2}" y="${FLOOR + 40}" text-anchor="middle">{{axis}}</text>
{{#points}}<g class="{{kind}}"><title>{{about}}</title><line class="grid" x1="{{x}}" x2="{{x}}" y1="{{low}}" y2="{{high}}"/>
<circle cx="{{x}}" cy="{{y}}" r="6"/><text x="{{x}}" y="{{y}}" dx="9" dy="4">#{{number}}</text></g>
{{/points}}</svg>`;

/** The cost is in tokens if some model has no price, or all are free. */
export function plotView({ candidates, finalist, splits }: Report): object {
  const isPriced =
    candidates.every(({ cost: { usd } }) => usd !== undefined) && candidates.some(({ cost: { usd } }) => usd);
  const amountOf = ({ usd = 0, inputTokens, outputTokens }: Spend): number =>
    isPriced ? usd : inputTokens + outputTokens;
  const step = roundedUp(Math.max(...candidates.map((each) => amountOf(each.cost))) / 5 || 1);
  const xOf = (amount: number): string => (LEFT + (amount / step / 5) * (WIDTH - LEFT - RIGHT)).toFixed(1);
  const yOf = (share: number): string => (FLOOR - share * (FLOOR - TOP)).toFixed(1);
  return {
    axis: isPriced ? "The cost of a run" : "The tokens of a run",
    scores: FIFTHS.map((fifth) => ({ y: yOf(fifth / 5), label: `${20 * fifth}%` })),
    costs: FIFTHS.map((fifth) => Number((fifth * step).toPrecision(3))).map((amount) => ({
      x: xOf(amount),
      label: isPriced ? `$${amount}` : amount,
    })),
    points: candidates.map(({ number, title, items, score, cost: spend }) => ({
      number,
      kind:
        number === finalist
          ? "finalist"
          : number === 0
            ? "original"
            : items < splits.validation.length
              ? "dropped"
              : "other",
      about: `${title}: ${percent(score.mean)} on ${items} items`,
      x: xOf(amountOf(spend)),
      y: yOf(score.mean),
      low: yOf(score.low),
      high: yOf(score.high),
    })),
  };
}

/** To 1, 2 or 5 times a power of ten. */
function roundedUp(amount: number): number {
  const power = 10 ** Math.floor(Math.log10(amount));
  return power * ([1, 2, 5].find((each) => each * power >= amount) ?? 10);
}
