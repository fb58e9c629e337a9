import * as z from "zod/mini";
import { convert, inner, maybe, refined } from "../../1-parse/json-schema.js";
import { MCP_SERVERS } from "../custom-tools/schema.js";
import { ruleSchemas } from "../rule-schema.js";
import {
  BUDGET,
  CONFIG,
  FILE,
  FUNCTION,
  FUNCTION_PARAMETER,
  FUNCTION_PARAMETERS,
  SANDBOX,
  SUBMODULE,
} from "./schema.js";
import { KEYWORDS } from "./steps/index.js";
import { SCHEDULE, WEBHOOK, WEBHOOK_TRIGGER } from "./triggers.js";

/** The JSON Schema that editors use for completion. The checker reads the same shapes, a level at a time. */
export function workflowJsonSchema(): object {
  const keywords = Object.entries(KEYWORDS);
  const bare = keywords.filter(([, { schema }]) => schema.safeParse(null).success).map(([name]) => name);
  const step = z.union([
    z.enum(bare),
    ...keywords.map(([name, { schema }]) => z.strictObject({ [name]: z.nonoptional(schema) })),
  ]);
  const submodule = z.union([z.string(), SUBMODULE]);
  const parameterList = (): z.ZodMiniType => maybe(z.array(z.union([z.string(), FUNCTION_PARAMETER])));
  const parameters = z.union([
    parameterList(),
    refined(FUNCTION_PARAMETERS, { model: parameterList(), context: parameterList() }),
  ]);
  const file = refined(FILE, {
    config: maybe(refined(CONFIG, { budget: maybe(BUDGET), sandbox: maybe(SANDBOX), ...ruleSchemas() })),
    triggers: maybe(z.array(z.union([SCHEDULE, refined(WEBHOOK_TRIGGER, { webhook: WEBHOOK })]))),
    mcp_servers: maybe(MCP_SERVERS),
    submodules: maybe(z.union([z.array(submodule), z.record(z.string(), submodule)])),
    function: maybe(refined(FUNCTION, { parameters: maybe(parameters) })),
  });

  return { ...convert(file), title: "AgentSPEX workflow", definitions: { step: inner(step) } };
}
