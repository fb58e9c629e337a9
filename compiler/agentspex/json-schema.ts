import * as z from "zod/mini";
import {
  BUDGET,
  CONFIG,
  FILE,
  FUNCTION,
  GATHERED_CALL,
  MCP_SERVER,
  NESTED_STEP,
  SANDBOX,
  SHORT_STEPS,
  STEPS,
} from "./schema.js";

/** The JSON Schema that editors use for completion. The checker reads the same shapes, a level at a time. */
export function workflowJsonSchema(): object {
  const steps = z.array(NESTED_STEP);
  const keyed = {
    ...STEPS,
    ...SHORT_STEPS,
    parallel: z.union([steps, STEPS.parallel]),
    switch: refined(STEPS.switch, { cases: z.optional(z.record(z.string(), z.nullable(steps))) }),
    gather: refined(STEPS.gather, { calls: z.array(GATHERED_CALL) }),
  };
  const step = z.union([
    z.enum(["break", "continue", "return", "fail"]),
    ...Object.entries(keyed).map(([keyword, body]) => z.strictObject({ [keyword]: z.nonoptional(body) })),
  ]);
  const file = refined(FILE, {
    config: z.optional(
      z.nullable(
        refined(CONFIG, { budget: z.optional(z.nullable(BUDGET)), sandbox: z.optional(z.nullable(SANDBOX)) }),
      ),
    ),
    mcp_servers: z.optional(z.nullable(z.record(z.string(), MCP_SERVER))),
    function: z.optional(z.nullable(FUNCTION)),
  });
  const { $schema: _, ...stepSchema } = convert(step);
  return { ...convert(file), title: "AgentSPEX workflow", definitions: { step: stepSchema } };
}

/** Spells out keys whose insides the checker reads separately, and keeps their descriptions. */
function refined({ shape }: z.ZodMiniObject, keys: Record<string, z.ZodMiniType>): z.ZodMiniType {
  for (const [key, schema] of Object.entries(keys))
    z.globalRegistry.add(schema, {
      description: shape[key] && z.globalRegistry.get(shape[key])?.description,
    });
  return z.strictObject({ ...shape, ...keys });
}

function convert(schema: z.ZodMiniType): z.core.JSONSchema.BaseSchema {
  return z.toJSONSchema(schema, {
    target: "draft-7",
    override({ zodSchema, jsonSchema }) {
      if (zodSchema === NESTED_STEP) jsonSchema.$ref = "#/definitions/step";
      if (jsonSchema.additionalProperties === false) jsonSchema.patternProperties = { "^x-": {} };
      delete jsonSchema.format;
    },
  });
}
