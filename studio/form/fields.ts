/** Derives the fields of a form from the language's JSON Schema. */

import type { Project, Schema, Vocabulary } from "../../toolchain/studio/protocol.js";
import { summary, type Item } from "../outline/outline.js";

export interface Field {
  readonly key: string;
  readonly description: string;
  readonly isRequired: boolean;
  /** The language accepts it and does nothing with it. */
  readonly isIgnored: boolean;
  /**
   * `text` is always a string, a `value` is whatever it looks like, and `yaml` is typed as YAML. `steps` are edited
   * in the graph, and a `group` has fields of its own.
   */
  readonly control: "text" | "value" | "yaml" | "choice" | "steps" | "group";
  /** It may be a list or a map. */
  readonly takesYaml: boolean;
  readonly choices: readonly unknown[];
  readonly fields: readonly Field[];
}

/** Types are written as YAML, though the schema takes anything for them. */
const TYPES = ["output", "returns"];

export function fieldsOf(schema: Schema | undefined): Field[] {
  const { properties = {}, required = [] } = alternativesOf(schema).find((each) => each.properties) ?? {};
  return Object.entries(properties).map(([key, each]) => fieldOf(key, each, required.includes(key)));
}

export function fieldOf(key: string, schema: Schema, isRequired: boolean): Field {
  const alternatives = alternativesOf(schema);
  const types = new Set(alternatives.flatMap(({ type }) => type ?? "any"));
  const [fields, isFlag] = [fieldsOf(schema), types.has("boolean") && !types.has("number")];
  const choices = isFlag ? [true, false] : alternatives.flatMap((each) => each.enum ?? []);
  const takesYaml = types.has("any") || types.has("array") || types.has("object");
  const controlOf = (): Field["control"] => {
    if (holdsSteps(schema)) return "steps";
    if (fields.length > 0 && !types.has("string")) return "group";
    if (choices.length > 0) return "choice";
    if (TYPES.includes(key) || (takesYaml && !types.has("any") && !types.has("number"))) return "yaml";
    // The schema lets a number or a boolean stand for text.
    return types.has("string") && (types.has("boolean") || !types.has("number")) ? "text" : "value";
  };
  const { description = "", deprecated: isIgnored = false } = schema;
  return { key, description, isRequired, isIgnored, control: controlOf(), takesYaml, choices, fields };
}

function alternativesOf(schema: Schema | boolean | undefined): Schema[] {
  return typeof schema !== "object" ? [] : (schema.anyOf?.flatMap(alternativesOf) ?? [schema]);
}

function holdsSteps(schema: Schema | boolean | undefined): boolean {
  return alternativesOf(schema).some(
    ({ items, additionalProperties }) => items?.$ref !== undefined || holdsSteps(additionalProperties),
  );
}

/** The schema of an item's body. A tool's arguments and a module's parameters are listed where they are known. */
export function schemaOf(
  item: Item,
  modules: readonly string[],
  vocabulary: Vocabulary,
  project: Project | undefined,
): Schema | undefined {
  const { role, kind, body } = item;
  if (role === "file") return kind === "chatbot" ? vocabulary.chatbot : vocabulary.workflow;
  if (role === "agent") return vocabulary.agents[kind];
  if (role === "chat-step") return vocabulary.chatSteps[kind];

  const keyed = (keyword: string): Schema | undefined =>
    alternativesOf(vocabulary.workflow.definitions?.["step"]).find(({ required }) =>
      required?.includes(keyword),
    );
  const schema =
    role === "call"
      ? keyed("gather")?.properties?.["gather"]?.properties?.["calls"]?.items
      : keyed(kind)?.properties?.[kind];
  const withKeys = (key: string, inner: Schema | undefined): Schema | undefined =>
    schema?.properties?.[key] && Object.keys(inner?.properties ?? {}).length > 0
      ? {
          ...schema,
          required: [...(schema.required ?? []), key],
          properties: {
            ...schema.properties,
            [key]: { ...inner, description: schema.properties[key].description },
          },
        }
      : schema;
  if (kind === "tool") return withKeys("arguments", vocabulary.tools[summary(body.node, "name")]);
  const names = project?.programs
    .filter(({ file }) => modules.includes(file))
    .flatMap(({ parameters }) => parameters);
  return withKeys("parameters", { properties: Object.fromEntries(names?.map((name) => [name, {}]) ?? []) });
}
