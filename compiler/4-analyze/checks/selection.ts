import { isList, show, type Value } from "../../../runtime/core/index.js";
import { constantOf } from "../../3-ir/constant.js";
import { readsIn, type ExpressionOf } from "../../3-ir/expression.js";
import type { CallStep } from "../../3-ir/step.js";
import { hasControl, stepsIn, writtenBy } from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";
import type { Subject } from "./subject.js";

/** Each path that a computed `module` is known to produce leads to a module. */
export function checkSelections(subject: Subject): void {
  for (const step of subject.steps) {
    if (step.kind !== "call" || !step.selector || step.modules.size === 0) continue;
    for (const path of possiblePaths(subject, step).filter((each) => !step.modules.has(each)))
      subject.report(
        "module-missing",
        step.selector.span,
        `This path can be \`${path}\`, but there is no such module.`,
        {
          help: "Add that file, or keep this value from reaching the call.",
        },
      );
  }
}

/** The modules that the source shows a call to reach. */
export function modulesReachedBy(subject: Subject, step: CallStep): Workflow[] {
  return !step.selector || step.modules.size === 1
    ? [...step.modules.values()]
    : possiblePaths(subject, step).flatMap((path) => step.modules.get(path) ?? []);
}

function possiblePaths(subject: Subject, step: CallStep): string[] {
  const { selector } = step;
  const [read, ...others] = readsIn(selector ? [selector] : []);
  if (!selector || !read || others.length > 0) return [];
  return valuesOf(subject, step, read)
    .map((value) => constantOf(selector, () => value))
    .flatMap((path) => (path === undefined || path === null ? [] : [show(path)]));
}

/** The values of an enum, or the items of a literal list if every iteration over it makes the call. */
function valuesOf({ steps, flow }: Subject, call: CallStep, read: ExpressionOf<"read">): readonly Value[] {
  const type = flow.typing.of(read);
  if (type.kind === "enum") return type.values;
  if (type.kind === "record") {
    const [field] =
      call.selector?.kind === "text" ? call.selector.parts.filter((part) => typeof part !== "string") : [];
    const choice = field && flow.typing.of(field);
    return field?.kind === "field" && field.of === read && choice?.kind === "enum"
      ? choice.values.map((word) => ({ [field.name]: word }))
      : [];
  }
  const loop = steps.find((step) => step.kind === "each" && step.body.includes(call));
  if (loop?.kind !== "each" || loop.variable !== read.variable) return [];
  const isPlain = stepsIn(loop.body).every(
    (step) => !hasControl(step, "break", "continue", "return") && !writtenBy(step).includes(read.variable),
  );
  const items = constantOf(loop.source);
  return isPlain && isList(items) ? items : [];
}
