import { chatbotJsonSchema, configJsonSchema } from "../../compiler/2-lower/adl/json-schema.js";
import { workflowJsonSchema } from "../../compiler/2-lower/agentspex/json-schema.js";
import { settingsJsonSchema } from "../eval/settings-file/schema.js";
import { testJsonSchema } from "../testing/json-schema.js";

interface SchemaFlags {
  readonly tests?: boolean;
  readonly eval?: boolean;
  readonly adl?: boolean;
  readonly adlConfig?: boolean;
}

export function schemaCommand(flags: SchemaFlags): void {
  console.log(JSON.stringify(schemaFor(flags), null, 2));
}

function schemaFor({ tests, eval: settings, adl, adlConfig }: SchemaFlags): object {
  if (settings) return settingsJsonSchema();
  if (tests) return testJsonSchema();
  if (adl) return chatbotJsonSchema();
  return adlConfig ? configJsonSchema() : workflowJsonSchema();
}
