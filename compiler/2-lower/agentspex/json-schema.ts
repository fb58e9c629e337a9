import * as z from "zod/mini";
import { lookUp } from "../../../runtime/core/index.js";
import { convert, inner, maybe, refined } from "../../1-parse/json-schema.js";
import { NESTED_STEP } from "../../1-parse/schema.js";
import { MCP_SERVER } from "../custom-tools/schema.js";
import {
  BUDGET,
  CONFIG,
  FILE,
  FUNCTION,
  FUNCTION_PARAMETER,
  FUNCTION_PARAMETERS,
  GATHERED_CALL,
  SANDBOX,
  SHORT_STEPS,
  STEPS,
  SUBMODULE,
} from "./schema.js";

const STEP_SUMMARIES: Readonly<Record<keyof typeof STEPS, string>> = {
  task: "Asks the model, in a conversation of its own.",
  step: "Asks the model, in the conversation that the file's steps share.",
  tool: "Calls a tool, with no model call.",
  call: "Runs a module.",
  input: "Asks a person.",
  set_variable: "Sets a variable.",
  if: "Takes one of two branches.",
  switch: "Takes the branch that matches a value.",
  while: "Repeats steps while a condition holds.",
  for_each: "Repeats steps for each item of a list.",
  parallel: "Runs a list of steps, or one module with many arguments, at the same time.",
  gather: "Runs several modules at the same time.",
};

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
    ...Object.entries(keyed).map(([keyword, body]) =>
      z.strictObject({ [keyword]: summarised(keyword, body) }),
    ),
  ]);
  const submodule = z.union([z.string(), SUBMODULE]);
  const parameterList = (): z.ZodMiniType => maybe(z.array(z.union([z.string(), FUNCTION_PARAMETER])));
  const parameters = z.union([
    parameterList(),
    refined(FUNCTION_PARAMETERS, { model: parameterList(), context: parameterList() }),
  ]);
  const file = refined(FILE, {
    config: maybe(refined(CONFIG, { budget: maybe(BUDGET), sandbox: maybe(SANDBOX) })),
    mcp_servers: maybe(z.record(z.string(), MCP_SERVER)),
    submodules: maybe(z.union([z.array(submodule), z.record(z.string(), submodule)])),
    function: maybe(refined(FUNCTION, { parameters: maybe(parameters) })),
  });

  return { ...convert(file), title: "AgentSPEX workflow", definitions: { step: inner(step) } };
}

function summarised(keyword: string, body: z.ZodMiniType): z.ZodMiniType {
  const schema = z.nonoptional(body);
  const description = lookUp(STEP_SUMMARIES, keyword);
  if (description) z.globalRegistry.add(schema, { description });
  return schema;
}
