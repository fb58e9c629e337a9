import type { ToolSpec, Value, ValueMap } from "../../../../runtime/core/index.js";
import {
  childrenOf,
  constantIn,
  descendantsOf,
  itemsIn,
  sourceOf,
  stringIn,
  type SyntaxNode,
} from "../../../1-parse/python.js";
import type { Span } from "../../../1-parse/source.js";
import { objectOf } from "../../../3-ir/json-schema.js";
import type { LabelTags } from "../../../3-ir/trust.js";
import { keyParameterIn, NO_KEY_PARAMETER } from "../../key-tag.js";
import { readLabelTags } from "../../label-tags.js";
import { Annotations } from "./annotations.js";
import type { Definition, Names } from "./names.js";
import { schemaOfUse } from "./numbers.js";

export interface PythonFunction {
  readonly spec: ToolSpec;
  readonly span: Span;
  /** The names in the `{"arg": ...}` items of its own body, where they are written out, and the keys `success` and `error`. */
  readonly sets: readonly string[];
  /** The parameters with no annotation, which get whatever a step passes. */
  readonly untyped: readonly string[];
  /** Those of its docstring, or what is wrong with them. */
  readonly tags: LabelTags | string;
}

interface Parameter {
  readonly name: string;
  annotation?: SyntaxNode;
  default?: SyntaxNode;
}

/** The functions that a file defines, imports from the program's other files, or gives a second name. */
export function functionsAmong(names: Names): Map<string, PythonFunction> {
  return new Map(
    [...names]
      .filter(([, { node }]) => node.name === "FunctionDefinition")
      .map(([name, definition]) => [name, readFunction(name, definition)]),
  );
}

function readFunction(name: string, definition: Definition): PythonFunction {
  const { node, text, offset, file } = definition;
  const annotations = new Annotations();
  const { parameters, takesOthers } = parametersIn(node.getChild("ParamList"), text);
  const first = childrenOf(node.getChild("Body"))[1];
  const description = dedented(
    first?.name === "ExpressionStatement" ? (stringIn(first.firstChild, text) ?? "") : "",
  );
  const tags = description
    .split("\n")
    .filter((line) => line.trimStart().startsWith("@"))
    .flatMap((line) =>
      Array.from(line.matchAll(/@(\w+)([^@]*)/g), ([, name = "", text = ""]) => ({ name, text })),
    );
  const keyParameter = keyParameterIn(tags);
  const given = parameters.filter(({ name }) => name !== keyParameter);
  const properties = given.map(({ name, annotation, default: written }) => {
    const value = written ? valueOf(written, definition) : null;
    const schema = {
      ...(annotation
        ? annotations.schemaOf(annotation, definition)
        : (value === null &&
            schemaOfUse(name, node.getChild("Body"), text, (each) => valueOf(each, definition))) ||
          schemaOfDefault(value)),
      ...(value !== null && value !== undefined && { default: value }),
    };
    return { name, schema, isOptional: written !== undefined, isComputed: value === undefined };
  });
  const computedDefaults = properties.flatMap(({ name, isComputed }) => (isComputed ? name : []));
  const { from, to } = node.getChild("VariableName") ?? node;
  return {
    span: file.span(offset + from, offset + to),
    sets: descendantsOf(node, (each) => each.name === "DictionaryExpression").flatMap((map) =>
      argsSetBy(map, text),
    ),
    tags:
      keyParameter !== undefined && given.length === parameters.length
        ? NO_KEY_PARAMETER
        : readLabelTags(
            tags,
            parameters.map(({ name }) => name),
          ),
    untyped: given.flatMap(({ name, annotation }) => (annotation ? [] : name)),
    spec: {
      name,
      description,
      parameters: { ...objectOf(properties), ...(takesOthers && { additionalProperties: true }) },
      ...(computedDefaults.length > 0 && { computedDefaults }),
      ...(tags.some(({ name }) => name === "readonly") && { readOnly: true, idempotent: true }),
      ...(keyParameter && { keyParameter }),
    },
  };
}

function parametersIn(
  list: SyntaxNode | null,
  text: string,
): { parameters: Parameter[]; takesOthers: boolean } {
  const parameters: Parameter[] = [];
  const children = childrenOf(list);
  let current: Parameter | undefined;
  for (const [index, node] of children.entries()) {
    const before = children[index - 1]?.name ?? "";
    if (node.name === ",") current = undefined;
    else if (current && before === "AssignOp") current.default = node;
    else if (current && node.name === "TypeDef") current.annotation = childrenOf(node).at(-1);
    else if (node.name === "VariableName" && !before.startsWith("*"))
      parameters.push((current = { name: sourceOf(node, text) }));
  }
  return { parameters, takesOthers: children.some(({ name }) => name === "**") };
}

/** The value of a literal, or of a name that is assigned one. */
function valueOf(node: SyntaxNode, { text, names }: Definition): Value | undefined {
  const named = names.get(sourceOf(node, text));
  return named?.node.name === "AssignStatement"
    ? constantIn(named.node.lastChild, named.text)
    : constantIn(node, text);
}

/** With no annotation a parameter is text, as in the original, unless it has a default, which may be anything if it is not written out. */
function schemaOfDefault(value: Value | undefined): ValueMap {
  if (value === undefined) return {};
  if (Array.isArray(value)) return { type: "array", items: {} };
  return { type: value === null ? "string" : typeof value };
}

function argsSetBy(map: SyntaxNode, text: string): string[] {
  const items = itemsIn(map);
  return items.flatMap((node, index) => {
    const key = items[index + 1]?.name === ":" ? (stringIn(node, text) ?? "") : "";
    if (/^(success|error)$/.test(key)) return key;
    return /^(arg|slot_name)$/.test(key) ? (stringIn(items[index + 2], text) ?? []) : [];
  });
}

function dedented(docstring: string): string {
  const [first = "", ...rest] = docstring.split("\n");
  const indent = rest
    .filter((line) => line.trim())
    .reduce((min, line) => Math.min(min, line.search(/\S/)), Infinity);
  return [first, ...rest.map((line) => line.slice(indent))].join("\n").trim();
}
