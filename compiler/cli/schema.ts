import { workflowJsonSchema } from "../agentspex/json-schema.js";

export function schemaCommand(): void {
  console.log(JSON.stringify(workflowJsonSchema(), null, 2));
}
