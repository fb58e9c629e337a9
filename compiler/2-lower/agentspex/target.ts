import { show, type Value } from "../../../runtime/core/index.js";
import type { YamlScalar } from "../../1-parse/yaml.js";
import { constantOf } from "../../3-ir/constant.js";
import { partsOf, readsIn, type Variable } from "../../3-ir/expression.js";
import { targetOf, type Target } from "../../3-ir/step.js";
import { assignName, type Context } from "./context.js";
import { template } from "./text.js";

const MAX_COMPUTED_NAMES = 1000;

/** A `save_as`. It is a template, so inside loops over literal lists it may spell several variables. */
export function lowerTarget(context: Context, node: YamlScalar | undefined): Target | undefined {
  if (!node) return undefined;
  const name = template(context, node);
  if (name.kind === "literal") return plainTarget(context, node);
  const markUnknown = (): undefined => {
    const [prefix] = /^[^{$]+/.exec(node.text) ?? [];
    if (prefix) context.names.lostPrefixes.add(prefix);
  };
  if (partsOf([name]).some(({ kind }) => kind === "invalid")) return markUnknown();

  const variables = [...new Set(readsIn([name]).map(({ variable }) => variable))];
  const count = variables.reduce(
    (product, variable) => product * (context.loopItems.get(variable)?.length ?? Infinity),
    1,
  );
  const spellings =
    count > MAX_COMPUTED_NAMES
      ? [undefined]
      : combinations(context, variables).map((items) => constantOf(name, (variable) => items.get(variable)));
  if (!spellings.every((spelling) => spelling !== undefined)) {
    context.report(
      "variable-computed",
      node.span,
      "The names that this can spell cannot be listed before the run.",
      {
        help: "To keep a result for each iteration, give the `for_each` a `collect: results`. A computed name works only in a loop over a literal list.",
      },
    );
    return markUnknown();
  }
  const names = new Set(spellings.map(show));
  return {
    span: node.span,
    computedName: name,
    variables: [...names].map((each) => assignName(context, each)),
  };
}

/** A name that is not a template. */
export function plainTarget(context: Context, { text, span }: YamlScalar): Target {
  const problem = /\{\{|\$\{/.test(text)
    ? "cannot be computed here"
    : text.includes(".")
      ? "cannot hold a dot, which would start a path"
      : text.trim() === ""
        ? "cannot be empty"
        : undefined;
  if (problem) context.report("value-invalid", span, `A variable's name ${problem}.`);
  return targetOf(assignName(context, text), span);
}

function combinations(context: Context, [variable, ...others]: readonly Variable[]): Map<Variable, Value>[] {
  if (!variable) return [new Map()];
  const rest = combinations(context, others);
  return (context.loopItems.get(variable) ?? []).flatMap((item) =>
    rest.map((items) => new Map(items).set(variable, item)),
  );
}
