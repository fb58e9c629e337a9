import { describe, lookUp } from "../../../../runtime/core/index.js";
import { entriesIn, type YamlEntry, type YamlNode } from "../../../1-parse/yaml.js";
import { invalid } from "../../../3-ir/expression.js";
import { implicitAssign, type Block, type Step } from "../../../3-ir/step.js";
import { nearest, suggest } from "../../../diagnostics/suggest.js";
import { withClock } from "../clock.js";
import { assignName, type Context } from "../context.js";

/** `prefix` starts the id of each step, as in `3.then.`. */
export function lowerBlock(context: Context, nodes: readonly YamlNode[], prefix: string): Block {
  return nodes.flatMap((node, index) => lowerStep(context, node, `${prefix}${index + 1}`));
}

/** One written step, which may become several. */
export function lowerStep(context: Context, node: YamlNode, id: string): Step[] {
  const keywords = Object.keys(context.keywords);
  // `- break` means `- break:`.
  const entries: readonly YamlEntry[] =
    node.kind === "scalar" && typeof node.value === "string"
      ? [{ key: node, node: { ...node, value: null } }]
      : entriesIn(node);
  const main = entries.find(({ key }) => keywords.includes(key.text)) ?? entries[0];
  if (!main) {
    context.report(
      "step-unknown",
      node.span,
      `A step is a map such as \`task:\`, but this is ${node.value === null ? "empty" : describe(node.value)}.`,
    );
    return [];
  }
  const { text, span } = main.key;
  const keyword = keywords.includes(text) ? text : nearest(text, keywords);
  if (keyword !== text)
    context.report("step-unknown", span, `There is no step type \`${text}\`.`, suggest(text, keywords));
  const form = keyword === undefined ? undefined : lookUp(context.keywords, keyword);
  if (!form) return placeholders(context, node);

  const extraEntries = entries.filter((entry) => entry !== main);
  for (const { key } of extraEntries) {
    const help = keywords.includes(key.text)
      ? "Start a new step with `- `."
      : `Indent it further, so that it is inside \`${keyword}\`.`;
    context.report(
      "key-unknown",
      key.span,
      `\`${key.text}\` stands beside \`${keyword}\`, where it would be ignored.`,
      { help },
    );
  }
  // Reading a stray key as if it were indented keeps one mistake from looking like many.
  const inside = [...entriesIn(main.node), ...extraEntries.filter(({ key }) => !keywords.includes(key.text))];
  const takesKeys =
    form.hasKeys && extraEntries.length > 0 && (main.node.kind === "map" || main.node.value === null);
  const body: YamlNode = takesKeys
    ? { kind: "map", span: main.node.span, value: {}, entries: inside }
    : main.node;
  return [
    ...withClock(context, id, (inner) =>
      form.lower(inner, { key: { ...main.key, text: keyword ?? text }, node: body }, { id, span }),
    ),
    ...extraEntries.flatMap((entry) => placeholders(context, entry.node)),
  ];
}

/** Sets what a step that cannot be read was probably meant to set, so that later reads raise no second error. */
function placeholders(context: Context, node: YamlNode): Step[] {
  if (node.kind === "list") return node.items.flatMap((item) => placeholders(context, item));
  return entriesIn(node).flatMap(({ key, node: inner }) => {
    const setsVariable =
      inner.kind === "scalar" &&
      ["save_as", "save_results_as", "collect", "failures", "name"].includes(key.text);
    return setsVariable
      ? [implicitAssign(assignName(context, inner.text), invalid(inner.span))]
      : placeholders(context, inner);
  });
}
