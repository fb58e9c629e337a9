/** Finds the schema that an item's form is drawn from. */

import type { Project, Schema, Vocabulary } from "../../toolchain/studio/protocol.js";
import { summary, type Item } from "../outline/outline.js";
import { alternativesOf, TYPE } from "./fields.js";

type Keys = Readonly<Record<string, Schema>>;

const STRING: Schema = { type: "string" };
const MAP: Schema = { type: "object" };
const TYPES: Schema = { type: "object", additionalProperties: TYPE };
const MESSAGE: Schema = {
  required: ["role", "content"],
  properties: { role: { type: "string", enum: ["user", "assistant"] }, content: {} },
};

const listOf = (items: Schema): Schema => ({ type: "array", items });
const oneOf = (...anyOf: Schema[]): Schema => ({ anyOf });

/** The keys whose insides the language's schema leaves to the checker. */
const INSIDES: Partial<Record<Item["role"], Keys>> = {
  file: { inputs: TYPES, returns: TYPE, types: oneOf(TYPES, listOf(oneOf(STRING, TYPES))) },
  agent: { args: oneOf(listOf(oneOf(STRING, TYPES)), TYPES) },
  step: {
    output: TYPE,
    examples: oneOf(STRING, listOf(MAP)),
    messages: oneOf(STRING, listOf(MESSAGE)),
    parameters_list: oneOf(STRING, listOf(MAP)),
  },
};

/** A tool's arguments and a module's parameters are listed where they are known. */
export function schemaOf(
  item: Pick<Item, "role" | "kind"> & Partial<Item>,
  modules: readonly string[],
  vocabulary: Vocabulary,
  project: Project | undefined,
): Schema | undefined {
  const parameters = project?.programs
    .filter(({ file }) => modules.includes(file))
    .flatMap((each) => each.parameters);
  const [key, known] =
    item.kind === "tool"
      ? ["arguments", vocabulary.tools[summary(item.body?.node, "name")]]
      : ["parameters", { properties: Object.fromEntries(parameters?.map((name) => [name, {}]) ?? []) }];
  const passed = Object.keys(known?.properties ?? {}).length > 0 ? { [key]: known! } : {};
  const schema = languageSchemaOf(item, vocabulary);
  return schema && refined(schema, { ...INSIDES[item.role], ...passed }, Object.keys(passed));
}

function languageSchemaOf(
  { role, kind }: Pick<Item, "role" | "kind">,
  vocabulary: Vocabulary,
): Schema | undefined {
  const { workflow, chatbot } = vocabulary;
  const stepOf = (language: Schema, keyword: string): Schema | undefined =>
    alternativesOf(language.definitions?.["step"]).find(({ required }) => required?.[0] === keyword);
  switch (role) {
    case "file":
      return kind === "chatbot" ? chatbot : workflow;
    case "agent":
      return alternativesOf(chatbot.additionalProperties).find(
        ({ properties }) => properties?.["type"]?.const === kind,
      );
    case "chat-step":
      return stepOf(chatbot, kind);
    case "call":
      return stepOf(workflow, "gather")?.properties?.["gather"]?.properties?.["calls"]?.items;
    case "step":
      return stepOf(workflow, kind)?.properties?.[kind];
  }
}

/** With other schemas for some of its keys, which keep their descriptions. The `shown` ones get a field unasked. */
function refined(schema: Schema, keys: Keys, shown: readonly string[]): Schema {
  const { anyOf, properties, required = [] } = schema;
  if (anyOf) return { ...schema, anyOf: anyOf.map((each) => refined(each, keys, shown)) };
  if (!properties) return schema;
  const entries = Object.entries(properties).map(([key, old]) => [
    key,
    Object.hasOwn(keys, key) ? { ...keys[key], description: old.description } : old,
  ]);
  return { ...schema, required: [...required, ...shown], properties: Object.fromEntries(entries) };
}
