/** Which items are the same as each other, or as an example of the program. */

import type { YamlMap, YamlNode } from "../../../compiler/1-parse/yaml.js";
import { EXPECTED } from "../../../compiler/3-ir/prompt.js";
import type { Example } from "../../../compiler/3-ir/steps/model.js";
import type { Analysis } from "../../../compiler/4-analyze/index.js";
import {
  asText,
  identityOf,
  mapFiles,
  mapOf,
  obtain,
  type Value,
  type ValueMap,
} from "../../../runtime/core/index.js";
import { counted } from "../../../runtime/hosts/display.js";
import { UsageError } from "../../../runtime/hosts/exit.js";
import { mapTexts } from "../../../runtime/journal/search.js";
import type { Setting } from "../setting.js";
import type { DataItem, DataSet } from "./index.js";

/** Case, spacing and the names of files do not make another row. */
export function keyOfInputs(inputs: Value): string {
  const unnamed = mapFiles(inputs, (file) => ({ ...file, name: "" }));
  return identityOf(mapTexts(unnamed, (text) => text.normalize().toLowerCase().replace(/\s+/g, " ").trim()));
}

/** The model is shown the answers of the program's examples, so such an item would only inflate the score. */
export function withoutExamples({ data, analysis, notify }: Setting): DataSet {
  const shown = shownIn(examplesIn(analysis), data.items);
  const [first] = shown;
  if (!first) return data;
  const items = data.items.filter((item) => !shown.has(item));
  if (items.length === 0)
    throw new UsageError(
      "every item is an example of the workflow, which is shown its answer. Give other rows",
    );
  notify(
    `Left out ${counted(shown.size, "item")} that the workflow has as examples, such as ${first.place}.`,
  );
  return { ...data, items };
}

/** An example has only the inputs that its step reads. If rows that differ agree in those, it is none of them. */
export function shownIn(examples: readonly ValueMap[], items: readonly DataItem[]): Set<DataItem> {
  const inputNames = new Set(items.flatMap(({ inputs }) => Object.keys(inputs)));
  const indexes = new Map<string, Map<string, DataItem[]>>();
  return new Set(
    examples.flatMap((example) => {
      const shared = Object.keys(example).filter((name) => name !== EXPECTED && inputNames.has(name));
      const keyOf = (values: ValueMap): string =>
        keyOfInputs(shared.map((name) => asCell(values[name] ?? null)));
      const index = obtain(indexes, identityOf(shared), () => {
        const rows = new Map<string, DataItem[]>();
        for (const item of items) obtain(rows, keyOf(item.inputs), () => []).push(item);
        return rows;
      });
      const same = index.get(keyOf(example)) ?? [];
      const isOneRow =
        same.length < items.length && new Set(same.map(({ inputs }) => keyOfInputs(inputs))).size === 1;
      return isOneRow || shared.length === inputNames.size ? same : [];
    }),
  );
}

/** A table holds a boolean or a number as text. */
function asCell(value: Value): Value {
  return typeof value === "object" ? value : asText(value);
}

/** With a file in place of each path, as a row's inputs have it. */
export function examplesIn({ configuredSteps }: Analysis): ValueMap[] {
  return configuredSteps.flatMap(({ step }) =>
    step.kind === "model" ? step.examples.map((example) => fieldsIn(example, example)) : [],
  );
}

function fieldsIn({ entries }: YamlMap, example: Example): ValueMap {
  return mapOf(entries.map(({ key, node }) => [key.text, valueIn(node, example)] as const));
}

function valueIn(node: YamlNode, example: Example): Value {
  if (node.kind === "list") return node.items.map((item) => valueIn(item, example));
  if (node.kind === "map") return fieldsIn(node, example);
  return example.documents.find((each) => each.node === node)?.file?.value ?? node.value;
}
