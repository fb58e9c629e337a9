import { FAILURE_REPORTS, lookUp, obtain } from "../../../runtime/core/index.js";
import { childrenOf, partsOf, unwrapped, type Expression, type Variable } from "../../3-ir/expression.js";
import { settersOf, type Setter } from "./reaching-definitions.js";
import type { Step } from "../../3-ir/step.js";
import { operandsOf, stepsIn, writtenBy } from "../../3-ir/walk.js";
import type { Program, Workflow } from "../../3-ir/workflow.js";

const FAILURE_FIELDS = new Set(Object.values(FAILURE_REPORTS).flatMap(({ fields }) => fields));

/** One use of a value, with the steps that may have saved it. */
interface Use {
  readonly setters: readonly Setter[];
  /** The field that is looked up in it. */
  readonly field?: string;
  /** It is only printed, or one of its fields is read. */
  readonly isConsumed: boolean;
}

/**
 * The tool steps whose failure the program reads from the result, as in an exit code. A result that is collected,
 * returned or passed on is not tracked: a read of that field from any such value counts.
 */
export function stepsWithFailureRead({ workflows }: Program): Set<Step> {
  const uses = workflows.flatMap(usesIn);
  const isTool = (setter: Setter): boolean => setter !== "start" && setter.kind === "tool";
  const readIndirectly = new Set(
    uses.filter(({ setters }) => !setters.every(isTool)).map(({ field }) => field),
  );
  const found = new Set<Step>();
  for (const { setters, field, isConsumed } of uses) {
    for (const step of setters.filter((setter) => setter !== "start")) {
      const report = reportOf(step);
      // A list's items are always read through other values.
      const isPassedOn = !isConsumed || report?.lists !== undefined;
      if (report?.fields.some((each) => each === field || (isPassedOn && readIndirectly.has(each))))
        found.add(step);
    }
  }
  return found;
}

function reportOf(step: Step): (typeof FAILURE_REPORTS)[string] | undefined {
  return step.kind === "tool" ? lookUp(FAILURE_REPORTS, step.tool.name) : undefined;
}

/** The uses of what may be a tool's result, and the reads of a field in which some tool reports a failure. */
function usesIn(workflow: Workflow): Use[] {
  const steps = stepsIn(workflow.body);
  const results = new Set(steps.filter(reportOf).flatMap(writtenBy));
  const setters = new Map<Variable, ReturnType<typeof settersOf>>();
  return steps.flatMap((reader) => {
    const parts = partsOf(operandsOf(reader));
    const fields = new Map(parts.flatMap(lookUpIn).map(({ of, field }) => [of, field]));
    const printed = new Set(parts.filter(({ kind }) => kind === "text").flatMap(childrenOf));
    return parts.flatMap((part): Use[] => {
      const field = fields.get(part);
      const variable = part.kind === "read" && part.variable.role !== "bound" ? part.variable : undefined;
      if (!(variable && results.has(variable)) && !FAILURE_FIELDS.has(field ?? "")) return [];
      const known =
        variable && (obtain(setters, variable, () => settersOf(workflow, variable.name)).get(reader) ?? []);
      // A computed value, like an input, comes from no step.
      return [{ setters: known ?? ["start"], field, isConsumed: field !== undefined || printed.has(part) }];
    });
  });
}

/** `a.b`, `a['b']`, `a.get('b')` or `'b' in a`. */
function lookUpIn(expression: Expression): { of: Expression; field: string }[] {
  if (expression.kind === "field") return [{ of: unwrapped(expression.of), field: expression.name }];
  if (expression.kind !== "apply" || !["item", "itemOr", "isIn"].includes(expression.operation)) return [];
  const [of, key] = expression.operation === "isIn" ? expression.operands.toReversed() : expression.operands;
  return of && key?.kind === "literal" ? [{ of: unwrapped(of), field: String(key.value) }] : [];
}
