import * as z from "zod/mini";
import { METHODS } from "../../../runtime/core/index.js";
import { convert, inner, maybe, refined } from "../../1-parse/json-schema.js";
import { steps, text } from "../../1-parse/schema.js";
import { MCP_SERVERS } from "../custom-tools/schema.js";
import { ruleSchemas } from "../rule-schema.js";
import * as KEYS from "./schema.js";

const textOr = (schema: z.ZodMiniType): z.ZodMiniType => maybe(z.union([text, schema]));

/** The JSON Schema of a file of agents, for editors. */
export function chatbotJsonSchema(): object {
  const { AGENTS, RESPONSE } = KEYS;
  const policies = {
    fallback: textOr(refined(KEYS.FALLBACK, { farewell: textOr(RESPONSE) })),
    exit: textOr(
      refined(KEYS.EXIT, {
        when_done: textOr(RESPONSE),
        reminders: maybe(z.array(KEYS.REMINDER)),
        farewell: textOr(RESPONSE),
      }),
    ),
  };
  const agent = (
    kind: keyof typeof AGENTS,
    keys: Record<string, z.ZodMiniType> = {},
  ): z.core.JSONSchema.BaseSchema =>
    inner(refined(AGENTS[kind], { type: z.literal(`${kind} agent`), ...policies, ...keys }));
  const agents = [
    // Any other key of a flow is a subflow.
    { ...agent("flow"), additionalProperties: inner(steps) },
    agent("llm"),
    agent("kb", { faq: maybe(z.array(KEYS.FAQ)) }),
    agent("ensemble", {
      contains: z.array(z.union([text, z.record(z.string(), z.nullable(KEYS.MEMBER))])),
      guardrails: maybe(KEYS.GUARDRAILS),
    }),
    agent("external"),
  ];
  const step = z.union([
    z.enum(["user", "begin", "end"]),
    z.strictObject({ begin: text }),
    ...Object.values(KEYS.STEPS),
  ]);
  return {
    ...convert(
      refined(KEYS.PROGRAM, {
        mcp_servers: maybe(MCP_SERVERS),
        hand_over: maybe(z.union([z.boolean(), KEYS.HAND_OVER])),
        approvals: maybe(KEYS.APPROVALS),
        ...ruleSchemas(),
      }),
    ),
    title: "ADL chatbot",
    required: ["main"],
    additionalProperties: { anyOf: agents },
    definitions: { step: inner(step) },
  };
}

/** The JSON Schema of a chatbot's `config.yml`. */
export function configJsonSchema(): object {
  const { CHAT } = KEYS;
  const models = refined(KEYS.MODELS, { chat: maybe(CHAT), embedding: maybe(KEYS.EMBEDDING) });
  const config = refined(KEYS.CONFIG, {
    orchestration: maybe(z.enum(METHODS)),
    llm: maybe(z.union([models, CHAT])),
    llm_config: maybe(CHAT),
    slack: maybe(KEYS.SLACK),
    facebook: maybe(KEYS.FACEBOOK),
    page: maybe(KEYS.PAGE),
  });
  return { ...convert(config), title: "ADL configuration" };
}
