import { isMap, mapOf, type Value, type ValueMap } from "../../../runtime/core/index.js";
import { readFields } from "../../1-parse/fields.js";
import type { Named } from "../../1-parse/source.js";
import { itemsOf, type YamlNode, type YamlScalar } from "../../1-parse/yaml.js";
import type { ToolSignature } from "../../3-ir/workflow.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { FUNCTION, FUNCTION_PARAMETER, FUNCTION_PARAMETERS } from "./schema.js";

/** A module's `function` block. */
export interface FunctionBlock {
  readonly name?: YamlScalar;
  readonly result?: YamlScalar;
  readonly parameters: readonly FunctionParameter[];
  signatureAs(name: string): ToolSignature;
}

export interface FunctionParameter extends Named {
  readonly isFromModel: boolean;
  readonly isRequired: boolean;
  readonly default?: YamlNode;
  readonly schema: ValueMap;
  /** The JSON Schema type that the author wrote, if any. */
  readonly type?: Value;
}

export function readFunction(node: YamlNode, report: Report): FunctionBlock {
  const fields = readFields(node, FUNCTION, { name: "`function`", span: node.span }, report);
  const grouped =
    fields.parameters?.kind === "map"
      ? readFields(
          fields.parameters,
          FUNCTION_PARAMETERS,
          { name: "`function.parameters`", span: fields.parameters.span },
          report,
        )
      : { model: fields.parameters, context: undefined };
  const parameters = [
    ...itemsOf(grouped.model).flatMap((item) => readParameter(item, "model", report)),
    ...itemsOf(grouped.context).flatMap((item) => readParameter(item, "context", report)),
  ];
  const advertised = parameters.filter(({ isFromModel }) => isFromModel);
  const schema = {
    type: "object",
    properties: mapOf(advertised.map((parameter) => [parameter.name, parameter.schema])),
    required: advertised.filter(({ isRequired }) => isRequired).map(({ name }) => name),
  };
  const description = (fields.description ?? fields.docstring)?.text ?? "";
  const context = parameters.filter(({ isFromModel }) => !isFromModel);
  return {
    name: fields.name,
    result: fields.return,
    parameters,
    signatureAs: (name) => ({
      spec: { name, description, parameters: schema },
      context,
      span: fields.name?.span ?? node.span,
    }),
  };
}

function readParameter(node: YamlNode, group: string, report: Report): FunctionParameter[] {
  if (node.kind === "scalar")
    return [
      {
        name: node.text,
        span: node.span,
        isFromModel: group === "model",
        isRequired: true,
        schema: { type: "string" },
      },
    ];
  const fields = readFields(
    node,
    FUNCTION_PARAMETER,
    { name: "a function's parameter", span: node.span },
    report,
  );
  if (!fields.name) return [];
  const type = fields.type?.text ?? "string";
  // Providers refuse an array with no `items`.
  const described = {
    type,
    ...(type === "array" && { items: {} }),
    ...(fields.description && { description: fields.description.text }),
  };
  return [
    {
      name: fields.name.text,
      span: fields.name.span,
      isFromModel: (fields.source?.text ?? group) === "model",
      isRequired: fields.required?.value !== false && !fields.default,
      default: fields.default,
      type: isMap(fields.schema?.value) ? fields.schema.value["type"] : fields.type?.text,
      schema: isMap(fields.schema?.value) ? fields.schema.value : described,
    },
  ];
}
