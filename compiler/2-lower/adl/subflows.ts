import { entriesIn, entryOf, type YamlEntry, type YamlNode, type YamlScalar } from "../../1-parse/yaml.js";
import type { Steps, Subflow } from "../../3-ir/chatbot/index.js";
import { stepsIn } from "../../3-ir/chatbot/walk.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { nearest } from "../../diagnostics/suggest.js";
import { AGENTS } from "./schema.js";
import type { Scope } from "./scope.js";
import { labelsIn, lowerSteps } from "./steps.js";

/** A list of steps as it is written. */
export interface Section {
  readonly name?: YamlScalar;
  readonly items: readonly YamlNode[];
}

/** Any other key of a flow is a subflow, if it holds steps and is not a typo for a `steps` that is missing. */
export function isSubflow({ key, node }: YamlEntry, agent: YamlNode): boolean {
  // A subflow may be called `remember` too.
  const isKey = Object.hasOwn(AGENTS.flow.shape, key.text) && key.text !== "remember";
  if (isKey || key.text.startsWith("x-") || node.kind !== "list") return false;
  if (!entryOf(agent, "steps") && nearest(key.text, ["steps"])) return false;
  return node.items.length === 0 || node.items.some((item) => item.kind !== "scalar" || item.text === "user");
}

/** Cuts `steps` at `begin` and `end`. The first section is the one that runs by itself. */
export function sectionsIn(items: readonly YamlNode[], report: Report): Section[] {
  const sections: { name?: YamlScalar; items: YamlNode[] }[] = [];
  let isOpen = false;
  for (const item of items) {
    const [only, ...others] = entriesIn(item);
    const word = item.kind === "scalar" ? item.text : others.length === 0 ? only?.key.text : undefined;
    if (word === "end") isOpen = false;
    else if (isOpen && word !== "begin") sections.at(-1)?.items.push(item);
    else {
      const name = word === "begin" && only?.node.kind === "scalar" && only.node.text ? only.node : undefined;
      if (word !== "begin" && sections.length > 0)
        report("step-unreachable", item.span, "This comes after an `end`, so it is in no subflow.");
      else if (!name && sections.length > 0)
        report("value-invalid", item.span, "A subflow needs a name.", { help: "Write `begin: name`." });
      sections.push({ name, items: word === "begin" ? [] : [item] });
      isOpen = true;
    }
  }
  return sections;
}

export function lowerSections(
  scope: Scope,
  [first = { items: [] }, ...rest]: readonly Section[],
): { steps: Steps; subflows: Subflow[] } {
  const declare = (table: Scope["labels"], { text, span }: YamlScalar): void => {
    const other = scope.labels.get(text) ?? scope.subflows.get(text);
    if (!other) return void table.set(text, span);
    scope.report("label-duplicate", span, `\`${text}\` names two places in \`${scope.agent.name}\`.`, {
      related: [{ span: other, message: "the other one" }],
      help: "Labels and subflows share their names. Rename one of them.",
    });
  };
  for (const section of [first, ...rest]) {
    if (section.name) declare(section === first ? scope.labels : scope.subflows, section.name);
    for (const label of labelsIn(section.items)) declare(scope.labels, label);
  }

  const steps = lowerSteps(scope, first.items);
  const subflows = rest.flatMap(({ name, items }) => {
    const own = lowerSteps(scope, items);
    return name ? [{ name: name.text, span: name.span, steps: own }] : [];
  });
  // The first section's name is a label, and is left out unless something jumps to it.
  const { name } = first;
  const isJumpedTo = stepsIn([steps, ...subflows.map((each) => each.steps)].flat()).some(
    (step) => step.kind === "next" && step.target.name === name?.text,
  );
  return {
    steps: name && isJumpedTo ? [{ kind: "label", name: name.text, span: name.span }, ...steps] : steps,
    subflows,
  };
}
