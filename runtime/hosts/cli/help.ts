import { definitionOf, isRequired, type Definition } from "../../core/index.js";
import { printable } from "../display.js";
import { FLAGS } from "./flags.js";

type AnySchema = Parameters<typeof definitionOf>[0];

export function helpFor({ name, goal, inputs = {} }: Definition, command: string): string {
  const parameters = Object.entries(inputs).map(
    ([input, schema]) =>
      [input, `${typeName(schema)}, ${isRequired(schema) ? "required" : "optional"}`] as const,
  );
  const lines = [
    typeof goal === "string" ? `${name}: ${goal}` : name,
    "",
    `Usage: ${command} [flags]`,
    ...(parameters.length > 0 ? ["", "Inputs, set with --param:", ...rows(parameters)] : []),
    "",
    "Flags:",
    ...flagRows(FLAGS),
  ];
  return printable(lines.join("\n"));
}

export function flagRows(
  flags: Readonly<Record<string, { type: string; value?: string; help?: string }>>,
): string[] {
  return rows(
    Object.entries(flags).flatMap(([flag, { value = "", help }]) =>
      help ? [[`--${flag} ${value}`, help] as const] : [],
    ),
  );
}

function rows(lines: readonly (readonly [string, string])[]): string[] {
  return lines.map(([left, right]) => `  ${left.padEnd(30)} ${right}`);
}

function typeName(schema: AnySchema): string {
  const definition = definitionOf(schema);
  if (definition.type === "optional") return typeName(definition.innerType);
  if (definition.type === "pipe" || definition.type === "string") return "text";
  if (definition.type === "enum") return Object.values(definition.entries).join(" | ");
  if (definition.type === "array") return `list of ${typeName(definition.element)}`;
  if (definition.type === "object") return `{${Object.entries(definition.shape).map(fieldName).join(", ")}}`;
  return definition.type === "record" ? "map" : definition.type;
}

function fieldName([name, schema]: [string, AnySchema]): string {
  return `${name}${definitionOf(schema).type === "optional" ? "?" : ""}: ${typeName(schema)}`;
}
