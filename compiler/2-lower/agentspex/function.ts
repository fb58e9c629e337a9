import { isMap, type Value, type ValueMap } from "../../../runtime/core/index.js";
import { readFields, type Fields } from "../../1-parse/fields.js";
import type { Named } from "../../1-parse/source.js";
import { itemsOf, type YamlNode } from "../../1-parse/yaml.js";
import { objectOf } from "../../3-ir/json-schema.js";
import type { ToolSignature } from "../../3-ir/workflow.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { FUNCTION, FUNCTION_PARAMETER, FUNCTION_PARAMETERS } from "./schema.js";

/** A module's `function` block. */
export interface FunctionBlock {
  readonly parameters: readonly FunctionParameter[];
  readonly signature: ToolSignature;
}

export interface FunctionParameter extends Named {
  readonly isFromModel: boolean;
  readonly isRequired: boolean;
  readonly default?: YamlNode;
  readonly schema: ValueMap;
  /** The JSON Schema type that the author wrote, if any. */
  readonly type?: Value;
}

export function readFunction(node: YamlNode, defaultName: string, report: Report): FunctionBlock {
  const fields = readFields(node, FUNCTION, "`function`", report);
  const grouped =
    fields.parameters?.kind === "map"
      ? readFields(fields.parameters, FUNCTION_PARAMETERS, "`function.parameters`", report)
      : { model: fields.parameters, context: undefined };
  const parameters = (["model", "context"] as const).flatMap((group) =>
    itemsOf(grouped[group]).flatMap((item) => readParameter(item, group, report) ?? []),
  );
  const advertised = parameters.filter(({ isFromModel }) => isFromModel);
  const spec = {
    name: fields.name?.text ?? defaultName,
    description: (fields.description ?? fields.docstring)?.text ?? "",
    parameters: objectOf(advertised.map((each) => ({ ...each, isOptional: !each.isRequired }))),
  };
  const context = parameters.filter(({ isFromModel }) => !isFromModel);
  return { parameters, signature: { spec, context, span: fields.name?.span ?? node.span } };
}

function readParameter(node: YamlNode, group: string, report: Report): FunctionParameter | undefined {
  const fields: Fields<typeof FUNCTION_PARAMETER> =
    node.kind === "scalar"
      ? { name: node }
      : readFields(node, FUNCTION_PARAMETER, "a function's parameter", report);
  if (!fields.name) return undefined;
  const type = fields.type?.text ?? "string";
  // Providers refuse an array with no `items`.
  const described = {
    type,
    ...(type === "array" && { items: {} }),
    ...(fields.description && { description: fields.description.text }),
  };
  return {
    name: fields.name.text,
    span: fields.name.span,
    isFromModel: (fields.source?.text ?? group) === "model",
    isRequired: fields.required?.value !== false && !fields.default,
    default: fields.default,
    type: isMap(fields.schema?.value) ? fields.schema.value["type"] : fields.type?.text,
    schema: isMap(fields.schema?.value) ? fields.schema.value : described,
  };
}
